"""What a program gets from PennyLane's own devices, it gets from this one: gates, noise and types."""

import autograd
import jax
import numpy as np
import pennylane as qml
import pytest
import torch
from differentiation import INTERFACES, value_and_gradient

ANGLES = np.random.default_rng(0).uniform(0.2, 1.2, (2, 4, 3))
STATE = np.linspace(1, 2, 4) / np.linalg.norm(np.linspace(1, 2, 4))
TABLE = np.array([[k % 2, k % 3 == 0] for k in range(10)], int)
FIELD = 0.3 * qml.X(0) @ qml.X(1) + 0.7 * qml.Z(1) + 0.2 * qml.Y(2)


@pytest.fixture
def with_graph():
    qml.decomposition.enable_graph()
    yield
    qml.decomposition.disable_graph()


class KnownByRuleAlone(qml.operation.Operation):
    resource_keys = frozenset()
    resource_params = property(lambda self: {})


@qml.register_resources({qml.RY: 1, qml.ISWAP: 1})
def rule(wires, **_):
    qml.RY(0.3, wires[0])
    qml.ISWAP(wires)


qml.add_decomps(KnownByRuleAlone, rule)

# Wires 0 to 3 hold a state, and those from 6 on are spare.
TEMPLATES = {
    "QROM": lambda: qml.QROM(TABLE, range(4), [4, 5], [6, 7, 8]),
    "adjoint QROM": lambda: qml.adjoint(qml.QROM(TABLE, range(4), [4, 5], [6, 7, 8], clean=False)),
    "Select": lambda: qml.Select([qml.RX(k, 4) for k in range(5)], range(3), work_wires=[6, 7]),
    "MultiControlledX": lambda: qml.MultiControlledX(range(5), [1, 0, 1, 1], work_wires=[6, 7]),
    "Adder": lambda: qml.Adder(3, range(4), 16),
    "SemiAdder": lambda: qml.SemiAdder([0, 1], [2, 3, 4], [6, 7]),
    "PrepSelPrep": lambda: qml.PrepSelPrep(FIELD, [6, 7]),
    "TrotterProduct": lambda: qml.TrotterProduct(FIELD, 0.7, order=2),
    "controlled QFT": lambda: qml.ctrl(qml.QFT(range(3)), [3]),
    "a rule alone": lambda: KnownByRuleAlone([0, 1]),
}


@pytest.mark.parametrize("name", TEMPLATES)
def test_graph_decompositions_give_the_state_of_default_qubit(name, with_graph):
    def circuit():
        qml.AngleEmbedding(ANGLES[0, :, 0], range(4))
        TEMPLATES[name]()
        return qml.state()

    found, expected = (qml.QNode(circuit, qml.device(d, wires=9))() for d in ("qnag.qubit", "default.qubit"))
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10)


def ansatz(angle):
    """Of gates that only one of the two devices runs whole."""
    qml.AmplitudeEmbedding(STATE, [0, 1])
    qml.StronglyEntanglingLayers(angle * ANGLES[:1, :3], range(3))
    qml.IsingXX(angle, [0, 2])
    qml.U3(*ANGLES[1, 0], 1)
    qml.PauliRot(0.4, "XY", [1, 2])
    qml.QFT([0, 1])
    qml.CRot(*ANGLES[1, 1], [2, 0])
    qml.adjoint(qml.S(1))
    qml.ctrl(qml.RY(0.3, 2), [0], control_values=[0])
    return qml.expval(qml.Z(1) + qml.X(0)), qml.probs([2])


def damp(operation, **_):
    for wire in operation.wires:
        qml.AmplitudeDamping(0.01, wire)


MODEL = qml.NoiseModel(
    {qml.noise.wires_in([0, 1, 2]): damp},
    {qml.noise.meas_eq(qml.probs): lambda measurement, **_: qml.BitFlip(0.1, measurement.wires[0])},
)
NOISY_NODES = {
    "user level": lambda device: qml.add_noise(qml.QNode(ansatz, device), MODEL),
    "device level": lambda device: qml.add_noise(qml.QNode(ansatz, device), MODEL, level="device"),
    "numbered level": lambda device: qml.add_noise(qml.QNode(ansatz, device), MODEL, level=2),
    "the device": lambda device: qml.QNode(ansatz, qml.add_noise(device, MODEL, level="device")),
    "insert": lambda device: qml.QNode(ansatz, qml.noise.insert(device, qml.PhaseDamping, 0.05)),
    "two transforms": lambda device: qml.QNode(
        ansatz, qml.add_noise(qml.transforms.merge_rotations(device), MODEL)
    ),
}


@pytest.mark.parametrize("name", NOISY_NODES)
def test_noise_lands_on_the_gates_of_default_mixed(name):
    found, expected = (NOISY_NODES[name](qml.device(d, wires=3)) for d in ("qnag.qubit", "default.mixed"))
    np.testing.assert_allclose(np.hstack(found(0.7)), np.hstack(expected(0.7)), rtol=0, atol=1e-10)
    slope = qml.grad(lambda angle: found(angle)[0])(qml.numpy.array(0.7))
    assert slope == pytest.approx((expected(0.70001)[0] - expected(0.69999)[0]) / 2e-5, abs=1e-7)


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_matrix_is_trained_under_noise_from_the_identity(interface):
    def circuit(angles, as_matrix):
        qml.AngleEmbedding(ANGLES[0, 0, :2], [0, 1], "Y")
        for gate in (qml.RX(angles[0], 0), qml.RY(angles[1:], 1)):
            if as_matrix:
                qml.QueuingManager.remove(gate)
                qml.adjoint(qml.QubitUnitary(gate.matrix(), gate.wires))
            else:
                qml.adjoint(gate)
        qml.CRX(0.4, [0, 1])
        qml.BitFlip(0.1, 0)
        return qml.expval(qml.Y(0) + qml.X(1))

    node = qml.QNode(circuit, qml.device("qnag.qubit"))
    found, expected = (
        value_and_gradient(interface, lambda at, m=as_matrix: node(at, m).sum(), [np.zeros(3)])
        for as_matrix in (True, False)
    )
    assert abs(expected).min() > 0.01 and np.allclose(found, expected, rtol=0, atol=1e-10)


def height(angle):
    qml.RY(angle, 0)
    return qml.expval(qml.Z(0)), qml.var(qml.Z(0)), qml.probs(0)


def test_results_under_autograd_combine_with_fixed_labels():
    node, angle = qml.QNode(height, qml.device("qnag.qubit")), qml.numpy.array(0.4)
    assert [*map(type, node(angle))] == [*map(type, qml.QNode(height, qml.device("default.qubit"))(angle))]
    label = qml.numpy.array([1.0], requires_grad=False)[0]
    slope = qml.grad(lambda at: (node(at)[0] - label) ** 2 + (node(at)[1] - label))(angle)
    assert slope == pytest.approx(2 * (1 - np.cos(0.4)) * np.sin(0.4) + np.sin(0.8), abs=1e-12)


def test_autograds_forward_and_reverse_mode_nest_in_any_order():
    node = qml.QNode(height, qml.device("qnag.qubit"), interface="autograd")
    for outer in (autograd.grad, autograd.deriv):
        for inner in (autograd.grad, autograd.deriv):
            assert outer(inner(lambda at: node(at)[0]))(0.4) == pytest.approx(-np.cos(0.4), abs=1e-10)


def test_the_pipeline_runs_behind_a_users_own():
    device = qml.device("qnag.qubit")
    tape = qml.tape.make_qscript(ansatz)(0.7)
    tapes, gather = (qml.CompilePipeline(qml.transforms.cancel_inverses) + device.preprocess_transforms())(
        [tape]
    )
    (found,), (expected,) = gather(device.execute(tapes)), qml.execute([tape], qml.device("default.qubit"))
    np.testing.assert_allclose(np.hstack(found), np.hstack(expected), rtol=0, atol=1e-10)


def test_device_options_are_refused():
    with pytest.raises(qml.exceptions.DeviceError, match="rng"):
        qml.device("qnag.qubit").preprocess(qml.devices.ExecutionConfig(device_options={"rng": 1}))


@pytest.mark.parametrize("framework", ["autograd", "torch", "jax"])
def test_the_real_part_of_an_exponent_has_its_slope_at_zero(framework):
    """On |+>, exp((a + ib) Z) leaves <Z> = sinh(2a) and <X> = cos(2b). The other wires make it too wide for a matrix."""

    @qml.qnode(qml.device("qnag.qubit"))
    def circuit(parts):
        qml.H(0)
        qml.exp(qml.prod(*map(qml.Z, range(6))), parts[0] + 1j * parts[1])
        return qml.expval(qml.Z(0) + qml.X(0))

    point = np.array([0.0, 0.3])
    if framework == "torch":
        slopes = torch.autograd.functional.jacobian(circuit, torch.tensor(point))
    else:
        slopes = jax.grad(circuit)(point) if framework == "jax" else qml.grad(circuit)(qml.numpy.array(point))
    assert np.allclose(slopes, [2, -2 * np.sin(0.6)], atol=1e-5)


@pytest.mark.parametrize("framework", ["autograd", "torch"])
def test_an_imaginary_exponent_needs_no_matrix(framework):
    @qml.qnode(qml.device("qnag.qubit"))
    def circuit(time):
        qml.exp(qml.prod(*map(qml.X, range(16))), 1j * time)
        return qml.expval(qml.Z(0))

    if framework == "torch":
        slope = torch.autograd.functional.jacobian(circuit, torch.tensor(0.3))
    else:
        slope = qml.grad(circuit)(qml.numpy.array(0.3))
    assert np.allclose(slope, -2 * np.sin(0.6))


def with_and_without_noise(prepare, measure):
    def circuit(x, is_noisy):
        prepare(x)
        if is_noisy:
            qml.BitFlip(0.0, 0)
        qml.CRY(0.7, [0, 1])
        return measure()

    ours, theirs = (qml.QNode(circuit, qml.device(name, wires=3)) for name in ("qnag.qubit", "default.qubit"))
    return lambda x: ours(x, True), lambda x: theirs(x, False)


@pytest.mark.filterwarnings("ignore:Casting complex")
@pytest.mark.parametrize("measure", [lambda: qml.expval(qml.Z(0) + qml.X(1)), lambda: qml.probs([1])])
@pytest.mark.parametrize(
    ("prepare", "x"),
    [
        (lambda x: qml.StatePrep(x, [0, 1]), [0.5, -0.5, 0.5, 0.5]),
        (lambda x: qml.StatePrep(x, [2, 0]), [1.0, 0, 0, 0]),
        (lambda x: qml.StatePrep(x * np.array([1, 1j]), [1]), [0.6, 0.8]),
        (lambda x: qml.AmplitudeEmbedding(x, [0, 1, 2], pad_with=0.0, normalize=True), [0.6, 0, 0.8]),
        (lambda x: qml.AmplitudeEmbedding(x, [0, 1], normalize=True), [[0.6, 0, 0.8, 0], [0, 0, -2, 1]]),
        (lambda x: qml.exp(qml.X(0) @ qml.X(1) + qml.Z(0), 1j * x), 0.3),
    ],
)
def test_a_channel_that_does_nothing_leaves_the_gradient_of_an_array(prepare, x, measure):
    ours, theirs = with_and_without_noise(prepare, measure)
    x = np.array(x)
    steps = 1e-6 * np.eye(x.size).reshape(x.size, *x.shape)
    slopes = np.stack([(theirs(x + step) - theirs(x - step)) / 2e-6 for step in steps], axis=-1)
    found = qml.jacobian(ours)(qml.numpy.array(x))
    np.testing.assert_allclose(found.reshape(slopes.shape), slopes, atol=1e-7)


def test_under_noise_an_array_must_be_unitary_but_for_rounding():
    ours, theirs = with_and_without_noise(lambda x: qml.StatePrep(x, [0, 1]), lambda: qml.expval(qml.X(1)))
    state = np.float32([1, 2, 3, 4]) / np.float32(30**0.5)
    assert ours(state) == pytest.approx(theirs(state), abs=1e-6)
    ours, _ = with_and_without_noise(
        lambda x: qml.QubitUnitary(x * np.eye(2), 2), lambda: qml.expval(qml.Z(0))
    )
    for run in (ours, qml.grad(ours)):
        with pytest.raises(
            qml.exceptions.DeviceError, match=r"QubitUnitary on the wires \[2\] to be unitary"
        ):
            run(qml.numpy.array(1.3))
