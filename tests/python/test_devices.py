"""`device=` at every door. Where there is no GPU, the device is OpenCL on the CPU."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pennylane as qml
import pytest
import qnag.qiskit
import qnag.torch
import torch
from command import ROOT
from differentiation import loss_of, value_and_gradient
from qiskit.circuit.library import efficient_su2
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp, Statevector
from sklearn.datasets import load_wine

import qnag

GPU = "gpu:0"
CIRCUIT = efficient_su2(5, reps=2)
OBSERVABLE = SparsePauliOp(["XYZIZ", "IIXXI", "ZIIIY"], [0.5, -1, 2])
POINTS = np.random.default_rng(0).uniform(-3, 3, (37, CIRCUIT.num_parameters))


def test_an_expectation_runs_on_the_device():
    assert [device["device"] for device in qnag.devices()][:2] == ["cpu", GPU]
    energy, on_cpu = qnag.Expectation(CIRCUIT, OBSERVABLE, device=GPU), qnag.Expectation(CIRCUIT, OBSERVABLE)
    assert pickle.loads(pickle.dumps(energy)).method == "gpu"
    for points in (POINTS, POINTS[0]):
        for found, expected in zip(
            energy.value_and_gradient(points), on_cpu.value_and_gradient(points), strict=True
        ):
            np.testing.assert_allclose(found, expected, atol=1e-12)
    assert qnag.minimize(energy, steps=5).method == qnag.minimize(on_cpu, steps=5, device=GPU).method == "gpu"
    assert qnag.minimize(energy, steps=5, device="cpu").method == "state-vector"


def test_qiskits_primitives_run_on_the_device():
    pub = (CIRCUIT, OBSERVABLE, POINTS)
    expected = StatevectorEstimator().run([pub]).result()[0].data.evs
    np.testing.assert_allclose(
        qnag.qiskit.Estimator(device=GPU).run([pub]).result()[0].data.evs, expected, atol=1e-12
    )

    slopes = [
        qnag.qiskit.AdjointGradient(device=device).run([CIRCUIT], [OBSERVABLE], POINTS[:1]).result().gradients
        for device in (GPU, "cpu")
    ]
    np.testing.assert_allclose(*slopes, atol=1e-12)

    bound = CIRCUIT.assign_parameters(POINTS[0])
    job = qnag.qiskit.Sampler(device=GPU, seed=1).run([bound.measure_all(inplace=False)], shots=200_000)
    shares = np.bincount(job.result()[0].data.meas.array.ravel(), minlength=32) / 200_000
    np.testing.assert_allclose(shares, Statevector(bound).probabilities(), atol=0.005)


def pennylane_slopes(device):
    @qml.qnode(device)
    def circuit(weights):
        qml.StronglyEntanglingLayers(weights, range(4))
        return qml.expval(qml.X(0) @ qml.Y(2) + qml.Z(3))

    return qml.grad(circuit)(qml.numpy.array(POINTS[0, :24].reshape(2, 4, 3)))


def test_pennylane_runs_on_the_device():
    found = pennylane_slopes(qnag.pennylane.QnagQubit(device=GPU))
    np.testing.assert_allclose(found, pennylane_slopes(qml.device("default.qubit")), atol=1e-12)


HERMITIAN = np.cos(np.add.outer(np.arange(8), np.arange(8)))


def prepared(angle):
    qml.StatePrep(np.array([0.6, 0, 0, 0.8]), [0, 1])
    qml.RX(angle, 1)
    qml.CRY(0.7, [1, 2])


@pytest.fixture
def devices_asked_for(monkeypatch):
    """The device of each compiled circuit, and of each draw."""
    asked = []

    def spy_on(name):
        real = getattr(qnag._core, name)
        monkeypatch.setattr(qnag._core, name, lambda *given: asked.append(given[-1][-1]) or real(*given))

    for name in ("Function", "sample", "estimate_by_group"):
        spy_on(name)
    return asked


def test_pennylanes_measurements_of_a_few_wires_run_on_the_device(devices_asked_for):
    def circuit(angle):
        prepared(angle)
        matrix = qml.Hermitian(HERMITIAN, [2, 0, 1])
        return (
            qml.probs([2, 0]),
            qml.density_matrix([1, 2]),
            qml.var(matrix),
            qml.expval(matrix),
            qml.purity(2),
        )

    nodes = [
        qml.QNode(circuit, d) for d in (qml.device("qnag.qubit", device=GPU), qml.device("default.qubit"))
    ]
    found, expected = (
        value_and_gradient("torch", lambda at, n=node: loss_of(n(at)), [np.array(0.4)]) for node in nodes
    )
    np.testing.assert_allclose(found, expected, rtol=1e-10)
    assert set(devices_asked_for) == {GPU}


@pytest.mark.parametrize("measure", [lambda: qml.probs([2, 0]), lambda: qml.expval(qml.X(2) + qml.Z(1))])
def test_pennylanes_shots_are_drawn_on_the_device(measure, devices_asked_for):
    def circuit(angle):
        prepared(angle)
        return measure()

    found = qml.QNode(circuit, qml.device("qnag.qubit", device=GPU, seed=0), shots=20_000)(0.4)
    np.testing.assert_allclose(found, qml.QNode(circuit, qml.device("default.qubit"))(0.4), atol=0.03)
    assert devices_asked_for == [GPU]


@pytest.mark.parametrize(
    ("gates", "measurement", "shots"),
    [
        ([qml.H(0)], qml.state(), None),
        ([qml.H(0)], qml.sample(qml.X(0)), 10),
        ([qml.BitFlip(0.1, 0)] * 30, qml.expval(qml.Z(0)), None),
        ([qml.StatePrep(np.eye(2), 0)], qml.expval(qml.Z(0)), None),
    ],
)
def test_a_tape_that_only_the_cpu_can_run_is_refused(gates, measurement, shots):
    with pytest.raises(qnag.InputError, match="can run it on the cpu"):
        qml.execute(
            [qml.tape.QuantumScript(gates, [measurement], shots)], qml.device("qnag.qubit", device=GPU)
        )


@pytest.mark.parametrize(
    ("gates", "measurement"),
    [
        ([qml.RY(0.1 * wire, wire) for wire in range(6)], qml.probs(range(6))),
        ([qml.RY(0.3, 0), qml.AmplitudeDamping(0.1, 0), qml.CNOT([0, 1])], qml.expval(qml.Z(1))),
        ([qml.RY(wire, wire) for wire in range(5)], qml.expval(qml.Hermitian(np.eye(32)[::-1], range(5)))),
    ],
)
def test_the_device_runs_what_the_table_lists(gates, measurement):
    tapes = [qml.tape.QuantumScript(gates, [measurement])]
    found = qml.execute(tapes, qml.device("qnag.qubit", device=GPU))
    np.testing.assert_allclose(
        found, qml.execute(tapes, qml.device("default.mixed", wires=len(tapes[0].wires))), atol=1e-12
    )


def test_an_imaginary_gradient_is_refused_on_the_device():
    with pytest.raises(qnag.InputError, match="can run it on the cpu"):
        qnag.qiskit.AdjointGradient(derivative_type="imag", device=GPU).run(
            [CIRCUIT], [OBSERVABLE], POINTS[:1]
        )


def layer_slopes(device):
    torch.manual_seed(0)
    layer = qnag.torch.QuantumLayer(
        CIRCUIT, inputs=[p.name for p in CIRCUIT.parameters[:3]], device=device
    ).double()
    rows = torch.tensor(POINTS[:, :3], requires_grad=True)
    (layer(rows) ** 2).sum().backward()
    return torch.cat([rows.grad.ravel(), layer.weight.grad])


def test_a_torch_layer_runs_on_the_device():
    torch.testing.assert_close(layer_slopes(GPU), layer_slopes("cpu"), rtol=0, atol=1e-11)


def test_a_classifier_fits_on_the_device():
    X, y = load_wine(return_X_y=True)
    found, expected = (qnag.QuantumClassifier(steps=10, penalty=1, device=d).fit(X, y) for d in (GPU, "cpu"))
    assert found.result_["method"] == "gpu"
    np.testing.assert_allclose(found.predict_proba(X), expected.predict_proba(X), atol=1e-7)


@pytest.mark.parametrize(
    "call",
    [
        lambda device: qnag.Circuit(1).h(0).sample(device=device),
        lambda device: qnag.qiskit.Estimator(device=device).run([(CIRCUIT, OBSERVABLE, POINTS)]),
        lambda device: qnag.qiskit.Sampler(device=device).run(
            [(CIRCUIT.measure_all(inplace=False), POINTS[0])]
        ),
        lambda device: qnag.qiskit.AdjointGradient(device=device).run([CIRCUIT], [OBSERVABLE], POINTS[:1]),
        lambda device: pennylane_slopes(qnag.pennylane.QnagQubit(device=device)),
        layer_slopes,
        lambda device: qml.device("qnag.qubit", device=device),
        lambda device: qnag.jax.expectation(CIRCUIT, OBSERVABLE, device=device),
        lambda device: qnag.qiskit.Sampler(device=device).run([(CIRCUIT, POINTS[0])]),
        lambda device: (
            qnag.QuantumRegressor(steps=1, penalty=1)
            .fit(POINTS[:, :2], POINTS[:, 2])
            .set_params(device=device)
            .predict(POINTS[:, :2])
        ),
    ],
)
def test_no_door_ignores_the_device(call):
    with pytest.raises(qnag.InputError, match="has no gpu:99"):
        call("gpu:99")


def test_minimize_outlives_its_device_and_a_forked_child_is_refused():
    code = """
import os, qnag
device = next(d["device"] for d in qnag.devices() if d["runtime"] == "OpenCL")
energy = qnag.Expectation(qnag.Circuit(1).ry("t", 0), "Z0", device=device)
if os.fork() == 0:
    try:
        energy([1.0])
    except qnag.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
found = qnag.minimize(energy, [1.0], optimizer="adam", steps=400, tolerance=0)
print(found.method, round(found.value, 6))
"""
    faults = {"OPENCL_LAYERS": str(ROOT / "build/tests/libfaulty_driver.so"), "FAIL_AFTER": "200"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | faults, capture_output=True, text=True, timeout=200
    )
    assert "forked" in done.stdout and done.stdout.endswith("state-vector -1.0\n"), done.stderr
    assert "on the CPU" in done.stderr
