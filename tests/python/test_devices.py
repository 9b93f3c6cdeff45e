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
