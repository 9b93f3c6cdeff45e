"""PennyLane's channels, against `default.mixed`."""

import jax
import numpy as np
import pennylane as qml
import pytest
import torch

jax.config.update("jax_enable_x64", True)

POINT = np.array([0.3, 0.9, -0.5, 0.15])
HERMITIAN = np.arange(64).reshape(8, 8) * (1 + 0.5j) / 50
HERMITIAN = HERMITIAN + HERMITIAN.conj().T
CHANNELS = {
    "bit flip": lambda p: qml.BitFlip(p, 1),
    "phase flip": lambda p: qml.PhaseFlip(p, 0),
    "depolarizing": lambda p: qml.DepolarizingChannel(p, 2),
    "amplitude damping": lambda p: qml.AmplitudeDamping(p, 0),
    "generalized damping": lambda p: qml.GeneralizedAmplitudeDamping(p, 0.3, 1),
    "phase damping": lambda p: qml.PhaseDamping(p, 1),
    "reset": lambda p: qml.ResetError(p, 0.1, 2),
    "thermal": lambda p: qml.ThermalRelaxationError(p, 1.2, 0.9, 0.3, 0),
    "pauli": lambda p: qml.PauliError("XY", p, [2, 0]),
    "wide pauli": lambda p: qml.PauliError("YZX", p, [2, 0, 1]),
    "kraus": lambda p: qml.QubitChannel([0.6 * np.eye(4), 0.8 * qml.CRY.compute_matrix(0.7) + 0j], [2, 1]),
}
MEASUREMENTS = {
    "probabilities": lambda: qml.probs([2, 0]),
    "rotated probabilities": lambda: qml.probs(op=qml.X(0) @ qml.Y(1)),
    "variance": lambda: qml.var(qml.X(0) + qml.Z(1)),
    "matrix": lambda: qml.expval(qml.Hermitian(HERMITIAN, [1, 2, 0])),
    "variance of a matrix": lambda: qml.var(qml.Hermitian(HERMITIAN, [1, 2, 0])),
    "state": qml.state,
    "density matrix": lambda: qml.density_matrix([2, 0]),
    "purity": lambda: qml.purity([1]),
    "entropy": lambda: qml.vn_entropy([0]),
    "mutual information": lambda: qml.mutual_info([2], [0]),
}


def mean():
    return qml.expval(qml.Z(0) @ qml.X(2) + 0.5 * qml.Y(1) + qml.Z(2))


def both(channel, measurement=mean, start=lambda x: None, **options):
    def circuit(x):
        start(x)
        qml.RX(x[0], 0), qml.RY(x[1], 1), qml.CRX(x[2], [1, 2]), qml.CNOT([0, 1])
        channel(x[3])
        qml.RY(x[0], 2), qml.CNOT([2, 0]), qml.RX(x[1], 1)
        return measurement()

    return [
        qml.QNode(circuit, qml.device(name, wires=3), **options) for name in ("qnag.qubit", "default.mixed")
    ]


@pytest.mark.parametrize("name", CHANNELS)
def test_a_channel_has_default_mixeds_value_and_gradient(name):
    ours, theirs = both(CHANNELS[name])
    assert ours(POINT) == pytest.approx(theirs(POINT), abs=1e-12)
    expected = [(theirs(POINT + step) - theirs(POINT - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    assert jax.grad(ours)(jax.numpy.array(POINT)) == pytest.approx(np.array(expected), abs=1e-8)


def test_every_framework_trains_a_channels_strength():
    ours, theirs = both(CHANNELS["amplitude damping"])
    expected = qml.grad(theirs)(qml.numpy.array(POINT))
    tensor = torch.tensor(POINT, requires_grad=True)
    ours(tensor).backward()
    shifted = both(CHANNELS["amplitude damping"], diff_method="parameter-shift")[0]
    for found in (
        qml.grad(ours)(qml.numpy.array(POINT)),
        tensor.grad.numpy(),
        jax.jit(jax.grad(ours))(POINT),
        qml.grad(shifted)(qml.numpy.array(POINT)),
    ):
        assert np.array(found) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_measurement_is_default_mixeds(name):
    ours, theirs = both(lambda _: qml.DepolarizingChannel(0.2, 1), MEASUREMENTS[name])
    assert np.allclose(ours(POINT), theirs(POINT), atol=1e-10)
    weights = np.random.default_rng(0).normal(size=np.shape(theirs(POINT)))
    found, expected = (
        qml.grad(lambda x, node=node: qml.math.sum(qml.math.real(node(x)) * weights))(qml.numpy.array(POINT))
        for node in (ours, theirs)
    )
    assert np.allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize(
    "start",
    [
        lambda x: qml.StatePrep(np.arange(8) / np.sqrt(140), range(3)),
        lambda x: qml.QubitUnitary(qml.RX.compute_matrix(x[0]), 1),
        lambda x: qml.QubitDensityMatrix(np.array([[0.7, 0.2j], [-0.2j, 0.3]]), 1),
        lambda x: qml.AngleEmbedding(np.arange(12).reshape(4, 3) / 5, range(3)),
        lambda x: qml.AmplitudeEmbedding(np.arange(1.0, 17).reshape(2, 8), range(3), normalize=True),
        lambda x: (qml.BasisState(np.array([1, 1]), [0, 1]), qml.Toffoli([0, 1, 2])),
    ],
)
def test_states_matrices_and_batches_run_under_noise(start):
    ours, theirs = both(CHANNELS["amplitude damping"], start=start)
    assert np.allclose(ours(POINT), theirs(POINT), atol=1e-9)
    assert np.allclose(
        *(jax.grad(lambda x, node=node: node(x).sum())(POINT) for node in (ours, theirs)), atol=1e-7
    )


@pytest.mark.parametrize(
    "measurement", [mean, MEASUREMENTS["probabilities"], MEASUREMENTS["rotated probabilities"]]
)
def test_shots_average_to_the_exact_result(measurement):
    ours, theirs = both(CHANNELS["reset"], measurement)
    assert np.allclose(qml.set_shots(ours, 200_000)(POINT), theirs(POINT), atol=0.02)


def test_a_wide_channel_is_refused_by_name():
    ours, _ = both(lambda _: qml.QubitChannel([np.eye(8)], range(3)))
    with pytest.raises(qml.exceptions.DeviceError, match="QubitChannel on one or two wires"):
        ours(POINT)
