import copy

import pytest
import torch
from command import EXAMPLES
from qnag.torch import QuantumLayer

import qnag


def test_gradients_of_inputs_and_weights():
    layer = copy.deepcopy(
        QuantumLayer(qnag.Circuit.from_qasm(EXAMPLES / "classifier.qasm"), ["Z0", "X1 Y2"]).double()
    )
    x = torch.rand(
        2, 3, 4, dtype=torch.float64, generator=torch.Generator().manual_seed(0), requires_grad=True
    )
    assert layer(x).shape == (2, 3, 2)
    assert torch.autograd.gradcheck(
        lambda x, w: torch.func.functional_call(layer, {"weight": w}, x), (x, layer.weight)
    )


def test_values_in_single_precision_tensors():
    layer = QuantumLayer(qnag.Circuit(1).ry("w", 0).ry("x", 0))
    x = torch.linspace(0, 3, 7)[:, None]
    assert torch.allclose(layer(x), torch.cos(x + layer.weight), atol=1e-6)


def test_second_derivatives_and_forward_mode():
    circuit = qnag.Circuit(2).ry("x", 0).rx("w", 1).cx(0, 1)
    layer = QuantumLayer(circuit.ry(40 * circuit.parameter("x") - circuit.parameter("w"), 1)).double()
    x = torch.tensor([[0.5], [0.1]], dtype=torch.float64, requires_grad=True)

    def call(rows, weight):
        return torch.func.functional_call(layer, {"weight": weight}, rows)

    assert torch.autograd.gradcheck(call, (x, layer.weight), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(call, (x, layer.weight), check_fwd_over_rev=True)
    plain = QuantumLayer(qnag.Circuit(1).ry("x", 0).ry("w", 0)).double()
    hessian = torch.func.hessian(lambda rows: plain(rows[:, None]).sum())(x[:, 0])
    assert torch.allclose(hessian, torch.diag(-torch.cos(x[:, 0] + plain.weight)), rtol=0, atol=1e-11)


def test_a_second_derivative_through_a_nonlinear_angle_raises():
    circuit = qnag.Circuit(1)
    layer = QuantumLayer(circuit.ry(circuit.parameter("x") ** 2, 0).ry("w", 0))
    x = torch.tensor([[0.5]], requires_grad=True)
    (slope,) = torch.autograd.grad(layer(x).sum(), x, create_graph=True)
    assert slope.item() == pytest.approx(-torch.sin(x**2 + layer.weight).item(), abs=1e-6)
    with pytest.raises(RuntimeError, match="second derivatives"):
        (slope**2).sum().backward()


def test_torch_func_and_vmap():
    layer = QuantumLayer(qnag.Circuit(1).ry("x", 0).ry("w", 0)).double()
    x, weights = torch.rand(4, 2, 1, dtype=torch.float64), torch.rand(3, 1, dtype=torch.float64)

    def call(weight, rows):
        return torch.func.functional_call(layer, {"weight": weight}, rows)

    assert torch.allclose(torch.vmap(layer, in_dims=1, out_dims=1)(x), torch.cos(x + layer.weight))
    assert torch.allclose(torch.vmap(call, (0, None))(weights, x), torch.cos(x + weights[:, None, None]))
    by_sample = torch.vmap(torch.func.grad(lambda *at: call(*at).sum()), (None, 0))(weights[0], x)
    assert torch.allclose(by_sample, -torch.sin(x + weights[0]).sum(1))
    assert torch.allclose(torch.func.jacrev(call)(weights[0], x)[..., 0], -torch.sin(x + weights[0]))
