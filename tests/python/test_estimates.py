"""Where no method is exact, an estimate comes with its standard error or was asked for, and follows its seed."""

import differentiation  # noqa: F401  (it turns on double precision)
import numpy as np
import pennylane as qml
import pytest
import torch
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.quantum_info import SparsePauliOp
from qnag.qiskit import AdjointGradient, Estimator
from qnag.torch import QuantumLayer

import qnag

# The circuit is too wide for a density matrix, and its noise too weak to move a value.
WIDTH, NOISE, POINT = 13, "depolarizing2=1e-9", [0.6]
PAIRS = 2 * [(a, b) for a in range(WIDTH) for b in range(WIDTH) if a != b]
CIRCUIT = QuantumCircuit(WIDTH)
CIRCUIT.ry(Parameter("x"), 0)
for pair in PAIRS:
    CIRCUIT.rxx(0.05, *pair)
OBSERVABLE = SparsePauliOp(["Z".rjust(WIDTH, "I"), "X" * WIDTH, "Y" * WIDTH], [1, 1e-9, 1e-9])


@pytest.fixture(scope="module")
def exact():
    value, (slope,) = qnag.Expectation(CIRCUIT, OBSERVABLE).value_and_gradient(POINT)
    return {"value": value, "slope": slope}


def energy(**more):
    return qnag.Expectation(CIRCUIT, OBSERVABLE, noise=NOISE, **more)


def node(seed=0):
    @qml.qnode(qml.device("qnag.qubit", seed=seed, noise=NOISE))
    def circuit(angle):
        qml.RY(angle, 0)
        for wires in PAIRS:
            qml.IsingXX(0.05, wires)
        return qml.expval(qml.Z(0) + 1e-9 * qml.prod(*map(qml.Y, range(WIDTH))))

    return circuit


def by_minimize():
    found = qnag.minimize(energy(), POINT, steps=0)
    return found.value, found.std_error


def by_estimator(seed=0, **more):
    data = Estimator(noise=NOISE, seed=seed).run([(CIRCUIT, OBSERVABLE, POINT)], **more).result()[0].data
    return float(data.evs), float(data.stds)


def by_gradient(seed=0, **more):
    found = AdjointGradient(noise=NOISE, seed=seed, **more).run([CIRCUIT], [OBSERVABLE], [POINT]).result()
    return found.gradients[0][0], found.precision


@pytest.mark.parametrize(
    ("door", "quantity"),
    [
        pytest.param(lambda: energy().estimate(POINT), "value", id="Expectation"),
        pytest.param(by_minimize, "value", id="minimize"),
        pytest.param(by_estimator, "value", id="Estimator"),
        pytest.param(lambda: by_gradient(precision=0.03), "slope", id="AdjointGradient"),
    ],
)
def test_an_estimate_comes_with_its_standard_error(door, quantity, exact):
    found, error = door()
    assert 0.01 < error < 0.04
    assert found == pytest.approx(exact[quantity], abs=4 * error)


@pytest.mark.parametrize(
    ("door", "advice"),
    [
        pytest.param(lambda: energy()(POINT), "shots=", id="value"),
        pytest.param(lambda: energy().value([POINT, POINT]), "shots=", id="batch"),
        pytest.param(lambda: energy().value_and_gradient(POINT), "shots=", id="gradient"),
        pytest.param(lambda: (energy() + 1)(POINT), "shots=", id="sum"),
        pytest.param(lambda: node()(0.6), "set_shots", id="qubit"),
        pytest.param(by_gradient, "precision=", id="AdjointGradient"),
        pytest.param(
            lambda: qnag.jax.expectation(CIRCUIT, OBSERVABLE, noise=NOISE), "takes no shots", id="jax"
        ),
        pytest.param(
            lambda: QuantumLayer(CIRCUIT, [OBSERVABLE], noise=NOISE)(torch.tensor(POINT)),
            "takes no shots",
            id="torch",
        ),
    ],
)
def test_a_bare_number_is_refused_with_advice_for_its_door(door, advice):
    with pytest.raises(qnag.InputError, match=advice):
        door()


@pytest.mark.parametrize(
    ("door", "quantity"),
    [
        pytest.param(lambda seed: energy(shots=400, seed=seed)(POINT), "value", id="Expectation"),
        pytest.param(lambda seed: qml.set_shots(node(seed), 400)(0.6), "value", id="qubit"),
        pytest.param(lambda seed: by_estimator(seed, precision=0.05)[0], "value", id="Estimator"),
        pytest.param(lambda seed: by_gradient(seed, precision=0.05)[0], "slope", id="AdjointGradient"),
    ],
)
def test_shots_give_an_estimate_that_follows_its_seed(door, quantity, exact):
    first, again, *others = (float(door(seed)) for seed in (1, 1, 2, 3))
    assert first == again and np.ptp([first, *others]) > 1e-3
    assert first == pytest.approx(exact[quantity], abs=0.2)
