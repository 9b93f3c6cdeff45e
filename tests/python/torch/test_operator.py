"""Every transform and tracer of PyTorch, on the layer and on the PennyLane device, against the closed form."""

import copy
import functools
import gc
import io
import itertools
import pickle

import pennylane as qml
import pytest
import torch
from qnag.torch import QuantumLayer
from torch.autograd import forward_ad, functional
from torch.func import grad, jacfwd, jacrev, jvp, linearize, vmap
from torch.fx.experimental.proxy_tensor import make_fx

import qnag

pytestmark = pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore:`torch.jit")

POINT, OTHER = torch.tensor([[0.4, -0.9, 1.3], [1.1, 0.2, -0.6]], dtype=torch.float64)
CIRCUIT = qnag.Circuit(2).ry("x", 0).rx("a", 0).cx(0, 1).ry("b", 1)
LAYER = QuantumLayer(CIRCUIT).double()


def closed_form(point):
    return point.cos().cumprod(0)[1:]


def through_layer(point):
    return torch.func.functional_call(LAYER, {"weight": point[1:]}, point[:1])


@qml.qnode(qml.device("qnag.qubit"), interface="torch")
def node(point):
    qml.RY(point[0], 0)
    qml.RX(point[1], 0)
    qml.CNOT([0, 1])
    qml.RY(point[2], 1)
    qml.RZ(0.3, 1)
    return qml.expval(qml.Z(0)), qml.expval(qml.Z(1))


def through_device(point):
    return torch.stack(node(point))


def cubed(function):
    return lambda point: (function(point) ** 3).sum()


def with_duals(function):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(function(forward_ad.make_dual(POINT, OTHER))).tangent


def backward(function):
    point = POINT.clone().requires_grad_()
    return torch.autograd.grad(function(point).sum(), point)[0]


def along_itself(function):
    return lambda point: jvp(function, (point,), (point.sin(),))[1]


def inferred(function):
    with torch.inference_mode():
        return function(POINT)


TRANSFORMS = {
    "duals": with_duals,
    "duals over backward": lambda f: with_duals(
        lambda x: torch.autograd.grad(cubed(f)(x.requires_grad_()), x, create_graph=True)[0]
    ),
    "backward over jvp": lambda f: backward(along_itself(f)),
    "jvp twice": lambda f: along_itself(along_itself(f))(POINT),
    "vmap of grad": lambda f: vmap(grad(cubed(f)))(torch.stack([POINT, OTHER])),
    "linearize": lambda f: linearize(f, POINT)[1](OTHER),
    "functionalize": lambda f: torch.func.functionalize(f)(POINT),
    "inference": inferred,
    "make_fx": lambda f: make_fx(f)(OTHER)(POINT),
    "make_fx of grad": lambda f: make_fx(grad(cubed(f)))(OTHER)(POINT),
    "hessian of make_fx": lambda f: jacfwd(jacrev(make_fx(f)(OTHER)))(POINT),
    "vectorized": lambda f: functional.jacobian(f, POINT, vectorize=True),
    "vectorized forward": lambda f: functional.jacobian(f, POINT, vectorize=True, strategy="forward-mode"),
    "vectorized hessian": lambda f: functional.hessian(cubed(f), POINT, vectorize=True),
    "backward over vectorized": lambda f: backward(
        lambda x: functional.jacobian(f, x, vectorize=True, create_graph=True) ** 2
    ),
    "jvp by two backward passes": lambda f: functional.jvp(f, POINT, OTHER)[1],
}


@pytest.mark.parametrize("function", [through_layer, through_device])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_each_transform_follows_the_closed_form(name, function):
    torch.testing.assert_close(TRANSFORMS[name](function), TRANSFORMS[name](closed_form), rtol=0, atol=1e-9)


@pytest.mark.parametrize("function", [through_layer, through_device])
def test_forward_and_reverse_mode_nest_in_any_order(function):
    for modes in [
        *itertools.product([jacfwd, jacrev], repeat=2),
        (jacfwd, jacrev, jacrev),
        (jacrev, jacfwd, jacrev),
    ]:
        found, expected = (
            functools.reduce(lambda f, mode: mode(f), modes, f)(POINT) for f in (function, closed_form)
        )
        torch.testing.assert_close(found, expected, rtol=0, atol=1e-9)


def traced(layer, rows):
    return make_fx(layer, tracing_mode="symbolic", _allow_non_fake_inputs=True)(rows)


def reloaded(layer, rows):
    file = io.BytesIO()
    torch.jit.save(torch.jit.trace(layer, rows), file)
    return torch.jit.load(io.BytesIO(file.getvalue()))


MODELS = {
    "pickle": lambda layer, rows: pickle.loads(pickle.dumps(layer)),
    "deepcopy": lambda layer, rows: copy.deepcopy(layer),
    "make_fx": traced,
    "compile": lambda layer, rows: torch.compile(layer, fullgraph=True, dynamic=True, backend="aot_eager"),
    "export": lambda layer, rows: torch.export.export(
        layer, (rows,), dynamic_shapes=[{0: torch.export.Dim("rows")}]
    ).module(),
}
if hasattr(torch.jit, "trace"):  # the newest PyTorch has none
    MODELS["jit.trace"] = reloaded


@pytest.mark.parametrize("name", MODELS)
def test_a_model_made_from_a_layer_outlives_it_and_follows_its_input(name):
    model = MODELS[name](QuantumLayer(qnag.Circuit(1).ry("x", 0).ry("w", 0)), torch.zeros(2, 1))
    gc.collect()
    (weight,), rows = model.parameters(), torch.linspace(0, 2, 5)[:, None].requires_grad_()
    values = model(rows)
    torch.testing.assert_close(values, torch.cos(rows + weight))
    values.sum().backward()
    torch.testing.assert_close(rows.grad, -torch.sin(rows + weight))
    torch.testing.assert_close(weight.grad, rows.grad.sum(0))


def test_a_graph_from_another_process_is_refused():
    with pytest.raises(qnag.Error, match="traced again"):
        torch.ops.qnag.circuit([POINT], "a name from elsewhere", [])


def test_forward_mode_in_single_precision():
    layer = QuantumLayer(CIRCUIT, inputs=["x", "a", "b"], precision="single")
    torch.testing.assert_close(
        jacfwd(jacfwd(layer))(POINT), jacfwd(jacfwd(closed_form))(POINT), rtol=0, atol=2e-5
    )


@pytest.mark.parametrize("function", [through_layer, through_device])
def test_a_complex_angle_is_refused(function):
    with pytest.raises(qnag.InputError, match="must be real"):
        function(POINT + 0.5j)
