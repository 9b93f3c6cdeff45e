"""What is cut from a circuit, because it cannot matter, really does not."""

import itertools

import numpy as np
import pytest
from qiskit.quantum_info import Kraus, random_quantum_channel

import qnag


def test_a_cone_follows_a_channel_to_its_other_qubit():
    """If 10 hops to 01 with probability p, then Z0 becomes (1 - p) Z0 + p Z1, here with Z1 = -1."""
    p, first, last = 0.2, 0.7, 0.9
    hop = np.zeros((4, 4))
    hop[1, 2] = np.sqrt(p)
    noise = qnag.NoiseModel().kraus([np.diag(np.sqrt([1, 1 - p, 1 - p, 1])), hop, hop.T], "cz")
    circuit = qnag.Circuit(2).ry(first, 0).x(1).cz(0, 1).ry(last, 0)
    x, z = -np.sin(first) * np.sqrt(1 - p), (1 - p) * np.cos(first) - p
    found = qnag.Expectation(circuit, "X0", noise=noise, method="light-cone").value()
    assert found == pytest.approx(np.cos(last) * x + np.sin(last) * z)


@pytest.mark.parametrize("seed", range(12))
def test_cones_agree_with_the_density_matrix_under_sparse_two_qubit_channels(seed):
    random = np.random.default_rng(seed)
    jump = np.sqrt(0.1) * np.outer(*np.eye(4)[random.choice(4, 2, replace=False)])
    sparse = [np.sqrt(np.eye(4) - jump.T @ jump), jump]
    dense = Kraus(random_quantum_channel(4, 4, rank=2, seed=seed)).data
    noise = qnag.NoiseModel().kraus(sparse if seed % 4 else dense, ["cz", "rxx"])
    circuit = qnag.Circuit(5)
    for _ in range(8):
        circuit.add(random.choice(["rx", "ry", "rz"]), random.normal(), random.integers(5))
        if random.random() < 0.5:
            pair = random.choice(5, 2, replace=False)
            circuit.cz(*pair) if random.random() < 0.7 else circuit.rxx(0.4, *pair)
    circuit.cz(0, 1).rx(0.5, 0).ry(0.8, 1)
    for term in (f"{letter}{qubit}" for letter in "XYZ" for qubit in range(5)):
        cone, whole = (
            qnag.Expectation(circuit, term, noise=noise, method=method).value()
            for method in ("light-cone", "density-matrix")
        )
        assert cone == pytest.approx(whole, abs=1e-12), term


@pytest.mark.parametrize("inside", [1, 2])
@pytest.mark.parametrize("branch", ["if (c[0])", "if (!c[0]) { } else"])
def test_a_condition_may_end_inside_a_spelled_rzz(inside, branch):
    """The condition is false, so only the last cx runs, and it copies a random bit."""
    gates = ["cx q[0], q[1];", "rz(0.3) q[1];", "cx q[0], q[1];"]
    text = f"""OPENQASM 3; include "stdgates.inc"; qubit[3] q; bit[2] c; c[0] = measure q[2]; h q[0];
        {branch} {{ {" ".join(gates[:inside])} }} {" ".join(gates[inside:])}"""
    assert qnag.Expectation(text, "Z1", method="density-matrix").value() == pytest.approx(0, abs=1e-12)
    counts = qnag.Circuit.from_qasm(text + "c[1] = measure q[1];").sample(shots=10_000)
    assert counts["10"] == pytest.approx(5000, abs=250)


@pytest.mark.parametrize(
    ("qubits", "method"), [(9, "state-vector"), (9, "auto"), (40, "auto"), (200, "auto")]
)
def test_an_idle_qubit_adds_its_shot_noise(qubits, method):
    """X on |0> is a fair coin, and Z that is misread with probability p has the variance 4 p (1 - p)."""
    circuit, shots = qnag.Circuit(qubits).ry(np.pi / 2, 0).rz(0.3, 1), 20_000
    for letter, noise, mean, variance in [("X", None, 0, 1), ("Z", "readout=0.1", 0.8, 0.36)]:
        terms = "Z0 + " + " + ".join(f"{letter}{qubit}" for qubit in range(1, qubits))
        found, error = qnag.Expectation(circuit, terms, shots=shots, noise=noise, method=method).estimate()
        assert error == pytest.approx(np.sqrt((1 + (qubits - 1) * variance) / shots), rel=0.05)
        assert found == pytest.approx((qubits - 1) * mean, abs=5 * error)


@pytest.mark.parametrize(("qubits", "steps"), [(2, 3000), (6, 300), (6, 1)])
def test_single_precision_keeps_its_stated_error_on_a_deep_trotter_circuit(qubits, steps):
    circuit = qnag.Circuit(qubits)
    for _, qubit in itertools.product(range(steps), range(qubits)):
        circuit.rx("t", qubit).rzz("t", qubit, (qubit + 1) % qubits)
    angles = 2 * qubits * steps
    points = np.random.default_rng(0).uniform(-3, 3, (16, 1))
    (value, slope), (rough_value, rough_slope) = (
        qnag.Expectation(circuit, "Z0", precision=precision).value_and_gradient(points)
        for precision in ("double", "single")
    )
    assert 0 < abs(rough_value - value).max() < 1e-6 + 2e-7 * angles
    assert abs(rough_slope - slope).max() < (1e-6 + 2e-7 * angles) * angles


def test_single_precision_does_not_overflow_where_many_angles_are_pi():
    for seed in range(200):
        draw = np.random.default_rng(seed)
        circuit = qnag.Circuit(qubits := int(draw.integers(4, 13)))
        for _ in range(2):
            for qubit in range(qubits):
                circuit.t(qubit).ry("pi", qubit)
            for qubit in draw.permutation(qubits - 1)[: qubits // 2 + 1].tolist():
                circuit.cx(qubit, qubit + 1)
            circuit.cry("a", 0, 1)
        observable = "+".join(f"{draw.choice([*'XYZ'])}{q} X{(q + 1) % qubits}" for q in range(qubits))
        single, double = (
            qnag.Expectation(
                circuit, observable, precision=precision, method="state-vector"
            ).value_and_gradient([np.pi, 0.3])
            for precision in ("single", "double")
        )
        np.testing.assert_allclose(single[1], double[1], atol=1e-4)
