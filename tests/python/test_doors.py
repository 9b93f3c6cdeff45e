"""Whatever simulates a circuit takes `noise=`, `method=`, `device=` and `precision=`, and honours or refuses each."""

import dataclasses
import math
import pickle
from pathlib import Path

import differentiation  # noqa: F401  (it turns on double precision)
import numpy as np
import pennylane as qml
import pytest
import torch
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qnag.qiskit import (
    QGT,
    AdjointGradient,
    Estimator,
    ExactSampler,
    FidelityKernel,
    Sampler,
    SamplerGradient,
)
from qnag.torch import QuantumLayer

import qnag

ANGLE, SHOTS = 0.7, 200_000
CIRCUIT = QuantumCircuit(2)
CIRCUIT.ry(Parameter("x"), 0)
CIRCUIT.cx(0, 1)
MEASURED = CIRCUIT.measure_all(inplace=False)
OWN = qnag.Circuit.from_qiskit(CIRCUIT)


def z_from(probability_of_zero):
    return 2 * probability_of_zero - 1


def z_from_counts(counts):
    return sum(count * (-1) ** int(bits[-1]) for bits, count in counts.items()) / sum(counts.values())


def z_from_slope(slope):
    return -slope / math.tan(ANGLE)


def on_pennylane(measure, shots=None):
    def read(device):
        @qml.qnode(device, shots=shots)
        def node():
            qml.RY(ANGLE, 0)
            qml.CNOT([0, 1])
            return measure()

        return node()

    return read


def qubit(**options):
    return qml.device("qnag.qubit", seed=0, **options)


# Each door is made from the keywords, and then read for the mean of Z on qubit 0.
DOORS = {
    "Expectation": (lambda **o: qnag.Expectation(CIRCUIT, "Z0", **o), lambda door: door([ANGLE])),
    "Probabilities": (
        lambda **o: qnag.Probabilities(CIRCUIT, [0], **o),
        lambda door: z_from(door([ANGLE])[0]),
    ),
    "State": (lambda **o: qnag.State(CIRCUIT, **o), lambda door: z_from(abs(door([ANGLE])[0]) ** 2)),
    "Fidelity": (lambda **o: qnag.Fidelity(CIRCUIT, [1, 0, 0, 0], **o), lambda door: z_from(door([ANGLE]))),
    "Kernel": (lambda **o: qnag.Kernel(CIRCUIT, **o), lambda door: z_from(door([[ANGLE]], [[0]]).item())),
    "sum": (lambda **o: qnag.Fidelity(CIRCUIT, [1, 0, 0, 0], **o) * 2 - 1, lambda door: door([ANGLE])),
    "Circuit.state": (dict, lambda o: z_from(abs(OWN.state([ANGLE], **o)[0]) ** 2)),
    "Circuit.sample with shots": (dict, lambda o: z_from_counts(OWN.sample([ANGLE], shots=SHOTS, **o))),
    "qubit expval": (qubit, on_pennylane(lambda: qml.expval(qml.Z(0)))),
    "qubit probs": (qubit, lambda door: z_from(on_pennylane(lambda: qml.probs(0))(door)[0])),
    "qubit expval with shots": (qubit, on_pennylane(lambda: qml.expval(qml.Z(0)), SHOTS)),
    "qubit counts with shots": (
        qubit,
        lambda d: z_from_counts(on_pennylane(lambda: qml.counts(wires=0), SHOTS)(d)),
    ),
    "jax": (dict, lambda o: qnag.jax.expectation(CIRCUIT, "Z0", **o)(ANGLE)),
    "torch": (
        lambda **o: QuantumLayer(CIRCUIT, ["Z0"], **o),
        lambda door: door(torch.tensor([ANGLE], dtype=torch.float64)).item(),
    ),
    "qiskit Estimator": (Estimator, lambda door: door.run([(CIRCUIT, "IZ", [ANGLE])]).result()[0].data.evs),
    "qiskit Sampler with shots": (
        lambda **o: Sampler(seed=0, default_shots=SHOTS, **o),
        lambda door: z_from_counts(door.run([(MEASURED, [ANGLE])]).result()[0].data.meas.get_counts()),
    ),
    "qiskit ExactSampler": (
        ExactSampler,
        lambda door: z_from_counts(door.run([(MEASURED, [ANGLE])]).result()[0].data.meas.get_counts()),
    ),
    "qiskit AdjointGradient": (
        AdjointGradient,
        lambda door: z_from_slope(door.run([CIRCUIT], ["IZ"], [[ANGLE]]).result().gradients[0][0]),
    ),
    "qiskit SamplerGradient": (
        SamplerGradient,
        lambda door: z_from_slope(
            sum(s * (-1) ** k for k, s in door.run([MEASURED], [[ANGLE]]).result().gradients[0][0].items())
        ),
    ),
    "qiskit FidelityKernel": (
        lambda **o: FidelityKernel(feature_map=CIRCUIT, **o),
        lambda door: z_from(door.evaluate([[ANGLE]], [[0.0]]).item()),
    ),
    "qiskit QGT": (
        QGT,
        lambda door: 4 * door.run([CIRCUIT], [[ANGLE]]).result().qgts[0].item().real * math.cos(ANGLE),
    ),
}
QISKITS = [name for name in DOORS if name.startswith("qiskit")]
OF_PAULI_SUMS = ["Expectation", "qubit expval", "jax", "torch", "qiskit Estimator", "qiskit AdjointGradient"]
WITH_SHOTS = [name for name in DOORS if name.endswith("with shots")]
OF_PROBABILITIES = ["Probabilities", "qubit probs", "qiskit ExactSampler", "qiskit SamplerGradient"]
NEED_A_PURE_STATE = ["State", "Kernel", "Circuit.state", "qiskit FidelityKernel", "qiskit QGT"]


def through(name, **options):
    """The door is pickled on the way, which must keep its options."""
    make, read = DOORS[name]
    return float(read(pickle.loads(pickle.dumps(make(**options)))))


def near(expected, name, tolerance=1e-10):
    return pytest.approx(expected, abs=0.01 if name in WITH_SHOTS else tolerance)


@pytest.mark.parametrize("name", DOORS)
def test_a_named_method_runs_and_an_unknown_one_is_refused(name):
    assert through(name, method="state-vector", device="cpu", noise=None) == near(math.cos(ANGLE), name)
    with pytest.raises(qnag.InputError, match="abacus"):
        through(name, method="abacus")


@pytest.mark.parametrize("name", DOORS)
def test_a_missing_device_is_refused(name):
    with pytest.raises(qnag.InputError, match="gpu"):
        through(name, device="gpu:99")


@pytest.mark.parametrize("name", [name for name in DOORS if name not in QISKITS])
def test_single_precision_reaches_the_simulation(name):
    found = through(name, precision="single")
    assert found == near(math.cos(ANGLE), name, 1e-6)
    if name in OF_PAULI_SUMS:
        assert abs(found - math.cos(ANGLE)) > 1e-12
    with pytest.raises(qnag.InputError, match="'double' or 'single'"):
        through(name, precision="half")


@pytest.mark.parametrize("name", QISKITS)
def test_in_qiskit_precision_is_a_standard_error(name):
    assert through(name, precision=0.002) == pytest.approx(math.cos(ANGLE), abs=0.015)
    with pytest.raises(qnag.InputError, match="standard error"):
        through(name, precision="single")


@pytest.mark.parametrize("name", OF_PAULI_SUMS + WITH_SHOTS + OF_PROBABILITIES)
def test_noise_reaches_the_simulation(name):
    noise = qnag.NoiseModel().pauli({"X": 0.1}, "ry", [0])
    assert through(name, noise=noise) == near(0.8 * math.cos(ANGLE), name)


@pytest.mark.parametrize("name", OF_PAULI_SUMS + WITH_SHOTS + OF_PROBABILITIES)
def test_readout_error_reaches_the_simulation(name):
    noise = qnag.NoiseModel().readout(0.1, qubits=0)
    assert through(name, noise=noise) == near(0.8 * math.cos(ANGLE), name)


@pytest.mark.parametrize("name", NEED_A_PURE_STATE)
def test_noise_is_refused_where_the_result_needs_a_pure_state(name):
    with pytest.raises(qnag.InputError):
        through(name, noise="depolarizing=0.1")


def test_noise_lands_on_pennylanes_device_as_on_the_converted_circuit():
    def gates(weights):
        qml.Rot(*weights[0, 0], wires=2)
        qml.adjoint(qml.S(2))
        qml.StronglyEntanglingLayers(weights, [2, 0, 3])
        qml.IsingXY(weights[0, 1, 0], [3, 0])
        return qml.expval(qml.X(0) @ qml.Z(3) + qml.Y(2))

    weights = np.random.default_rng(0).normal(size=(2, 3, 3))
    model = qnag.NoiseModel().amplitude_damping(0.1, "Rot", [2]).depolarizing(0.2, ["cx", "sdg"])
    circuit = qnag.Circuit.from_pennylane(gates, weights)
    for noise in (model, "depolarizing=0.05,depolarizing2=0.1"):
        value, gradient = qnag.Expectation(circuit, "X0 Z3 + Y2", noise=noise).value_and_gradient(
            weights.ravel()
        )
        node = qml.QNode(gates, qubit(noise=noise))
        assert node(weights) == pytest.approx(value, abs=1e-12)
        np.testing.assert_allclose(qml.grad(node)(qml.numpy.array(weights)).ravel(), gradient, atol=1e-12)


@pytest.mark.parametrize(
    ("gate", "reason"), [(qml.H("a"), "whole numbers"), (qml.StatePrep(np.eye(2), 0), "write it as gates")]
)
def test_pennylanes_device_refuses_what_noise_cannot_follow(gate, reason):
    tape = qml.tape.QuantumScript([gate], [qml.expval(qml.Z(gate.wires))])
    with pytest.raises(qnag.InputError, match=reason):
        qml.execute([tape], qubit(noise=qnag.NoiseModel().depolarizing(0.1)))


def test_pennylanes_device_refuses_a_readout_error_that_it_would_miss():
    with pytest.raises(qnag.InputError, match="readout error"):
        on_pennylane(lambda: qml.sample(qml.X(0)), 10)(qubit(noise="readout=0.1"))


@pytest.mark.parametrize("kind", [qnag.QuantumClassifier, qnag.QuantumRegressor])
def test_scikit_learns_estimators_take_the_options(kind):
    rows = np.random.default_rng(0).normal(size=(20, 2))
    options = qnag.SimulatorOptions("depolarizing=0.01", "density-matrix", "cpu", "double")
    fitted = kind(steps=1, penalty=1, layers=1, **vars(options)).fit(rows, (rows[:, 0] > 0) * 1)
    assert fitted.result_["method"] == "density-matrix"
    assert vars(options).items() <= pickle.loads(pickle.dumps(fitted)).get_params().items()


def test_options_are_frozen_and_pass_from_one_door_to_another():
    model = qnag.NoiseModel().depolarizing(0.1)
    options = qnag.Expectation(CIRCUIT, "Z0", noise=model, precision="single").options
    assert options == qnag.SimulatorOptions(noise=model, precision="single") != qnag.SimulatorOptions()
    assert qnag.Probabilities(CIRCUIT, **vars(options)).options == options
    with pytest.raises(dataclasses.FrozenInstanceError):
        options.device = "gpu"


def test_pickles_from_before_the_options_were_one_object_open():
    """The package made these at commit 574f538, each from CIRCUIT."""
    doors = pickle.loads((Path(__file__).parent / "pickles/574f538.pickle").read_bytes())
    for name, (door, expected) in doors.items():
        assert DOORS[name][1](door) == near(expected, name, 1e-6), name
    assert doors["Expectation"][0].options == qnag.SimulatorOptions("depolarizing=0.1", "density-matrix")
    assert doors["torch"][0]._readouts.options.precision == "single"
