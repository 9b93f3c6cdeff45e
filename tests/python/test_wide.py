"""Hundreds of qubits, through each door."""

import math

import networkx as nx
import numpy as np
import pennylane as qml
import pytest
import qnag.qiskit
from command import refusal, result, run, write
from qiskit.circuit.library import efficient_su2
from qiskit.quantum_info import SparsePauliOp
from qiskit_aer.primitives import EstimatorV2

import qnag


def edges(graph):
    return write("graph.txt", "".join(f"{a} {b}\n" for a, b in graph.edges))


def test_maxcut_reaches_the_known_best_of_one_layer_and_says_what_is_left_out():
    graph = nx.convert_node_labels_to_integers(nx.cartesian_product(nx.cycle_graph(20), nx.cycle_graph(20)))
    assert "QAOA has 2 layers" in run("maxcut", edges(nx.random_regular_graph(3, 300, seed=0))).stderr
    found = result("maxcut", edges(graph), "--layers", 1, "--out", "run")
    assert found["expected_cut"] == pytest.approx(
        800 * (0.5 + 0.25 * 0.75**1.5)
    )  # for degree 4 and no triangle
    assert found["optimal_cut"] is None and "best_cut" not in found
    assert "optimum is left out" in found["finding"] and "Samples are left out" in found["finding"]
    assert run("export", "run").stdout.count("\nrx(") == 400


def test_maxcut_samples_a_long_ring():
    ring = nx.cycle_graph(100)
    found = result("maxcut", edges(ring), "--layers", 2)
    assert found["expected_cut"] == pytest.approx(100 * 5 / 6)
    assert found["best_cut"] == nx.cut_size(ring, map(int, found["partition"][0])) > found["expected_cut"]


def test_the_estimator_agrees_with_aers_matrix_product_state():
    circuit = efficient_su2(60, reps=3).decompose()
    terms = [("XY", [q, q + 1], 1) for q in range(59)] + [("ZXZ", [3, 5, 9], 2)]
    point = np.random.default_rng(0).normal(size=circuit.num_parameters) / 2
    job = [(circuit, [SparsePauliOp.from_sparse_list(part, 60) for part in (terms, terms[-1:])], point)]
    aer = EstimatorV2(options={"backend_options": {"method": "matrix_product_state"}})
    expected = aer.run(job).result()[0].data.evs
    assert qnag.qiskit.Estimator().run(job).result()[0].data.evs == pytest.approx(expected, abs=1e-7)


def test_pennylane_differentiates_a_ladder_of_a_hundred_wires():
    @qml.qnode(qml.device("qnag.qubit", wires=100))
    def last(angles):
        for wire in range(100):
            qml.RY(angles[wire], wire)
        for wire in range(99):
            qml.CNOT([wire, wire + 1])
        return qml.expval(qml.Z(99))

    angles = qml.numpy.linspace(0.01, 0.2, 100)
    assert last(angles) == pytest.approx(np.prod(np.cos(angles)))
    assert qml.grad(last)(angles) == pytest.approx(-np.tan(angles) * last(angles))


def test_pennylane_takes_shots_of_a_hundred_wires():
    def cat(measure, angle=1.0):
        qml.RY(angle, "w0")
        for wire in range(99):
            qml.CNOT([f"w{wire}", f"w{wire + 1}"])
        qml.X("w7")
        return measure()

    node = qml.set_shots(qml.QNode(cat, qml.device("qnag.qubit", seed=1)), [4000, 10])
    bits, few = node(lambda: qml.sample(wires=["w7", "w99", "w3"]))
    assert few.shape == (10, 3) and set(map(tuple, bits)) == {(1, 0, 0), (0, 1, 1)}
    assert bits[:1000, 1].mean() == pytest.approx(math.sin(0.5) ** 2, abs=0.05)
    means, _ = node(
        lambda: (qml.expval(qml.Z("w7") + qml.Z("w50")), qml.expval(2 * qml.Z("w9") + qml.X("w1")))
    )
    assert means == pytest.approx((0, 2 * math.cos(1)), abs=0.12) and means[0] == 0
    angles = np.array([0, 1.0, math.pi])
    assert node(lambda: qml.expval(qml.Z("w9")), angles)[0] == pytest.approx(np.cos(angles), abs=0.06)
    (variances, shares), _ = node(lambda: (qml.var(qml.Z("w9")), qml.probs("w7")), angles)
    assert variances == pytest.approx(np.sin(angles) ** 2, abs=0.06) and shares[2, 0] == 1


def test_noise_on_a_wide_circuit_is_exact_and_its_shots_scatter_rightly():
    job = [
        "eval",
        write("c.qasm", "qubit[200] q; ry(0.4) q;"),
        write("h.txt", "\n".join(f"Z{q}" for q in range(200))),
    ]
    assert result(*job, "--noise", "depolarizing=0.1")["value"] == pytest.approx(180 * math.cos(0.4))
    found = result(*job, "--noise", "depolarizing=0.1", "--shots", 10000)
    assert found["std_error"] == pytest.approx(
        math.sqrt(200 * (1 - 0.81 * math.cos(0.4) ** 2)) / 100, rel=0.05
    )
    assert found["value"] == pytest.approx(180 * math.cos(0.4), abs=4 * found["std_error"])


def test_a_refusal_gives_the_widest_cone_and_cut_and_what_would_fit():
    message = refusal("maxcut", edges(nx.random_regular_graph(3, 1000, seed=0)), "--layers", 4)
    assert "the widest has 62, where 2 of its 4 layers of two-qubit gates would fit" in message
    assert "the line that it found has" in message and "% of those would fit" in message


def test_shots_are_refused_only_if_their_outcomes_cannot_be_listed():
    shots = ["--shots", 10**12]
    assert "a list of the outcomes" in refusal("sample", write("c.qasm", "qubit[100] q; h q;"), *shots)
    assert len(result("sample", write("c.qasm", "qubit[100] q; x q; h q[3];"), *shots)["counts"]) == 2


def test_a_classifier_of_fifty_qubits_learns():
    assert result("train", "--qubits", 50, "--penalty", 1, "--steps", 30)["test_accuracy"] > 0.85
