"""A seed reaches the estimates that stand in where a noisy circuit is too wide for exact values."""

import differentiation  # noqa: F401  (it turns on double precision)
import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qnag.qiskit import AdjointGradient, Estimator

import qnag

pytestmark = pytest.mark.filterwarnings("ignore:this noisy circuit is too wide")

WIDTH, NOISE = 13, "depolarizing=0.00001"
OBSERVABLE = "Z" * WIDTH


def entangled(angle):
    circuit = QuantumCircuit(WIDTH)
    circuit.ry(angle, 0)
    for _ in range(2):
        for a in range(WIDTH):
            circuit.t(a)
            circuit.h(a)
            for b in range(a):
                (circuit.ch if (a + b) % 2 else circuit.cz)(a, b)
    return circuit


CIRCUIT = entangled(Parameter("t"))


def node_of(seed):
    @qml.qnode(qml.device("qnag.qubit", seed=seed))
    def node(angle):
        qml.RY(angle, 0)
        for item in CIRCUIT.data[1:]:
            gate = {"t": qml.T, "h": qml.H, "ch": qml.CH, "cz": qml.CZ}[item.name]
            gate([CIRCUIT.find_bit(qubit).index for qubit in item.qubits])
        qml.DepolarizingChannel(0.01, 0)
        return qml.expval(qml.prod(*map(qml.Z, range(WIDTH))))

    return node


def through_autograd(seed):
    gradient = qml.grad(node_of(seed))
    return lambda: (gradient(qml.numpy.array(0.9)), gradient.forward)


def through_torch(seed):
    function = torch.func.grad_and_value(node_of(seed))
    return lambda: function(torch.tensor(0.9))


def jax_function(seed):
    return qnag.jax.expectation(
        CIRCUIT, qnag.Observable([(1, dict(enumerate(OBSERVABLE)))]), noise=NOISE, seed=seed
    )


def through_jit(seed):
    function = jax.jit(jax.value_and_grad(jax_function(seed)))
    return lambda: function(0.9)


def through_qiskit(seed):
    options = {"noise": NOISE, "seed": np.random.default_rng(seed)}
    estimator, gradient = Estimator(**options), AdjointGradient(**options)
    return lambda: (
        estimator.run([(CIRCUIT, OBSERVABLE, [0.9])]).result()[0].data.evs,
        gradient.run([CIRCUIT], [OBSERVABLE], [[0.9]]).result().gradients[0][0],
    )


@pytest.mark.parametrize("door", [through_autograd, through_torch, through_jit, through_qiskit])
def test_one_seed_repeats_a_series_of_values_and_gradients_and_another_does_not(door):
    first, other, again = (np.array([draw(), draw()], float) for draw in map(door, (1, 2, 1)))
    assert (first == again).all()
    assert (first != other).any(axis=0).all() and (first[0] != first[1]).any()


def test_differences_of_estimates_are_refused():
    with pytest.raises(qnag.Error, match="need exact values"):
        jax.jacfwd(jax_function(0))(0.9)


def test_an_estimated_gradient_has_the_precision_that_is_asked_for():
    job = AdjointGradient(noise=NOISE, seed=0).run([CIRCUIT], [OBSERVABLE], [[0.9]], precision=0.2)
    assert 0.1 < job.result().precision < 0.2
