import subprocess
import sys
from pathlib import Path

import numpy as np
import pennylane as qml
import pytest

import qnag

WIRES = ["a", 2, "c"]


def model(x, weights):
    qml.AngleEmbedding(x, WIRES)
    qml.StronglyEntanglingLayers(weights, WIRES)
    qml.ctrl(qml.adjoint(qml.Rot), "a", control_values=[0])(*weights[0, 0], wires="c")
    qml.DoubleExcitation(weights[0, 0, 0], [*WIRES, "d"])
    return qml.expval(qml.Z("a") @ qml.X(2) + 0.5 * qml.Y("c")), qml.expval(qml.Hadamard(2))


@pytest.mark.parametrize("batch", [(), (5,)])
@pytest.mark.parametrize(
    "options", [{}, {"diff_method": "adjoint", "device_vjp": True}, {"diff_method": "adjoint"}]
)
def test_values_and_gradients_match_default_qubit(batch, options):
    random = np.random.default_rng(0)
    point = [qml.numpy.array(random.normal(size=shape)) for shape in [(*batch, 3), (2, 3, 3)]]
    found = []
    for node in (
        qml.QNode(model, qml.device("qnag.qubit"), **options),
        qml.QNode(model, qml.device("default.qubit")),
    ):
        gradients = qml.grad(lambda *at, node=node: qml.math.sum(qml.math.stack(node(*at)) ** 2))(*point)
        found.append(np.concatenate([np.ravel(node(*point)), *map(np.ravel, gradients)]))
    assert np.allclose(*found, atol=1e-12)


def test_a_batch_stays_whole_and_its_plan_is_reused():
    device = qml.device("qnag.qubit")
    node = qml.QNode(model, device, diff_method=None)
    node(np.ones((7, 3)), np.ones((1, 3, 3)))
    misses = qnag.pennylane.tapes._narrow_call.cache_info().misses
    with qml.Tracker(device) as tracker:
        node(np.zeros((9, 3)), np.zeros((1, 3, 3)))
    assert tracker.totals["simulations"] == 1
    assert qnag.pennylane.tapes._narrow_call.cache_info().misses == misses


def small(t):
    qml.RY(t[0], 0)
    qml.RX(t[1], 1)
    qml.CRZ(t[2], [0, 1])
    qml.RY(t[0] * t[1], 1)
    return qml.expval(qml.X(0) + qml.Z(0) @ qml.Z(1))


def small_in_qnag():
    circuit = qnag.Circuit(2).ry("a", 0).rx("b", 1).crz("c", 0, 1)
    return qnag.Expectation(circuit.ry(circuit.parameter("a") * circuit.parameter("b"), 1), "X0 + Z0 Z1")


def test_nag_follows_pennylanes_optimizer():
    node, optimizer = qml.QNode(small, qml.device("default.qubit")), qml.NesterovMomentumOptimizer(0.01, 0.9)
    t = qml.numpy.array([0.3, -0.7, 1.1])
    found = qnag.minimize(small_in_qnag(), t, optimizer="nag", lr=0.01, steps=100, tolerance=0, trace=True)
    assert len(found.trajectory) == 101
    for step in found.trajectory[1:]:
        t = optimizer.step(node, t)
        assert np.allclose(step["point"], t, rtol=0, atol=1e-10)


def test_the_metric_matches_pennylanes():
    t = qml.numpy.array([0.3, -0.7, 1.1])
    expected = qml.adjoint_metric_tensor(qml.QNode(small, qml.device("default.qubit")))(t)
    assert np.allclose(small_in_qnag().metric(t), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("shots", [None, 20000])
@pytest.mark.slow
def test_pennylanes_conformance_suite(shots, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    command = [
        "pl-device-test",
        "--device",
        "qnag.qubit",
        "--shots",
        str(shots),
    ]
    done = subprocess.run([*command, "-q", "-p", "no:cacheprovider"], capture_output=True, text=True)
    assert done.returncode == 0 and " failed" not in done.stdout.splitlines()[-1], done.stdout[-6000:]


@pytest.mark.parametrize("device_vjp", [False, True])
def test_torch_with_a_batched_input_and_a_shared_weight(device_vjp):
    import torch

    @qml.qnode(qml.device("qnag.qubit"), device_vjp=device_vjp)
    def node(x, w):
        qml.RX(x, 0)
        qml.RY(w, 0)
        return qml.expval(qml.Z(0))

    x, w = torch.tensor([0.1, 0.2, 0.3], requires_grad=True), torch.tensor(0.4, requires_grad=True)
    node(x, w).sum().backward()
    assert torch.allclose(x.grad, -x.sin() * w.cos()) and torch.allclose(w.grad, -x.cos().sum() * w.sin())


def random_measurements(random, wires):
    a, b = (wires[i] for i in random.permutation(len(wires))[:2])
    matrix = random.normal(size=(2, 2))
    return [
        qml.state(),
        qml.probs(),
        qml.probs(wires=[b, a]),
        qml.probs(op=qml.X(a) @ qml.Y(b)),
        qml.expval(qml.X(a) @ qml.Z(b) + 0.5 * qml.Y(b)),
        qml.expval(qml.Hermitian(matrix + matrix.T, a)),
        qml.expval(qml.Projector([0, 1], [a, b])),
        qml.var(qml.Y(a)),
        qml.density_matrix([b, a]),
        qml.purity([a]),
        qml.vn_entropy([a]),
        qml.mutual_info([a], [b]),
    ]


@pytest.mark.parametrize("seed", range(24))
def test_any_wires_and_every_measurement_as_on_default_qubit(seed):
    random = np.random.default_rng(seed)
    labels = [[0, 1, 2, 3], [0, 1, 2, 3], [5, 2, 9, 0], ["a", 1, "q", 0]][seed % 4]
    labels = [labels[i] for i in random.permutation(4)]
    declared = labels[::-1] if seed % 3 == 0 else None
    used = labels[: 3 + seed // 4 % 2]

    def on(count):
        return [used[i] for i in random.permutation(len(used))[:count]]

    gates = [
        qml.CRot(*random.normal(size=3), on(2)),
        qml.StronglyEntanglingLayers(random.normal(size=(1, 3, 3)), on(3)),
        qml.SingleExcitation(random.normal(), on(2)),
        qml.RY(random.normal(), on(1)),
    ]
    gates = [gates[i] for i in random.permutation(4)]
    flips = [qml.X(on(1)), qml.CNOT(on(2)), qml.Toffoli(on(3))]

    def both(operations, measurements, shots=None):
        tape = qml.tape.QuantumScript(operations, measurements, shots=shots)
        return [
            qml.execute([tape], qml.device(name, wires=declared))[0]
            for name in ("qnag.qubit", "default.qubit")
        ]

    measurements = random_measurements(random, labels)
    for measurement in measurements:
        assert np.allclose(*both(gates, [measurement]), atol=1e-8), measurement
    for found, expected in zip(*both(gates, measurements[1:6]), strict=True):
        assert np.allclose(found, expected)
    for measurement in [
        qml.sample(),
        qml.counts(),
        qml.probs(),
        qml.sample(wires=labels[1::-1]),
        qml.counts(qml.Z(used[0])),
    ]:
        found, expected = both(flips, [measurement], shots=3)
        assert np.array_equal(found, expected), measurement
    found, expected = both(flips, [qml.classical_shadow(labels[:2], seed=1)], shots=5)
    assert np.array_equal(found[1], expected[1])
    assert np.array_equal(found[0][found[1] == 2], expected[0][expected[1] == 2])


@pytest.mark.parametrize(("qubits", "is_real"), [(1, False), (3, True), (5, False), (15, False), (15, True)])
def test_the_metric_follows_from_the_states_own_differences(qubits, is_real):
    random = np.random.default_rng(qubits)
    circuit = qnag.Circuit(qubits)
    names = [circuit.parameter(f"t{i}") for i in range(5 if qubits > 5 else 37)]
    for i in range(50):
        angle = names[i % len(names)] * (names[0] if i % 7 == 0 else 1.5)
        gate = random.choice(["ry", "cry"] if is_real else ["rx", "ry", "rz", "crx", "rzz"][: 2 + qubits])
        getattr(circuit, gate)(angle, *[i % qubits, (i - 1) % qubits][: len(gate) - 1])
    point = random.normal(size=len(names))
    psi = circuit.state(point)
    tangents = (
        np.array([circuit.state(point + h) - circuit.state(point - h) for h in 1e-6 * np.eye(len(names))])
        / 2e-6
    )
    tangents -= np.outer(tangents @ psi.conj(), psi)
    expected = (tangents.conj() @ tangents.T).real
    assert qnag.Expectation(circuit, "Z0").metric(point) == pytest.approx(expected, abs=1e-6)
