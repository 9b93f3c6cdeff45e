"""A call as the PyTorch operator `qnag::circuit`, which autograd, `torch.func` and the tracers all know.

It gives `Call.results` in double precision. An operator takes no Python object, so it is given the call's name.
"""

from __future__ import annotations

import math
import uuid
import weakref
from collections.abc import Sequence
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction
from torch.fx.experimental.proxy_tensor import get_proxy_mode

from .._call import Call
from .._core import Error
from .._derivatives import Derivative, Folded

_LIBRARY = torch.library.Library("qnag", "DEF")
_LIBRARY.define(
    "circuit(Tensor[] arguments, str name, int[] wanted) -> Tensor[]", tags=[torch.Tag.pt2_compliant_tag]
)
_LIBRARY.define("packed_circuit(Tensor numbers, str name, int[] wanted, int[] rows) -> Tensor")
_OPERATOR = torch.ops.qnag.circuit.default

_NAMES: weakref.WeakKeyDictionary[Call, str] = weakref.WeakKeyDictionary()
_CALLS: weakref.WeakValueDictionary[str, Call] = weakref.WeakValueDictionary()
# A traced graph holds only the name, and nothing tells when the last such graph is gone.
_TRACED: set[Call] = set()


def name_of(call: Call) -> str:
    """The call's name. It is unique across processes, so a stored graph never finds the wrong circuit."""
    if (name := _NAMES.get(call)) is None:
        name = _NAMES[call] = uuid.uuid4().hex
        _CALLS[name] = call
    return name


def is_hidden(tensor: torch.Tensor) -> bool:
    """Whether the tensor's numbers cannot be read, or are only placeholders for a traced graph's inputs."""
    is_recorded = torch.jit.is_tracing() or get_proxy_mode() is not None
    return bool(is_recorded or torch._C._functorch.is_functorch_wrapped_tensor(tensor))


def is_traced(tensor: torch.Tensor) -> bool:
    return tensor.requires_grad or is_hidden(tensor) or forward_ad.unpack_dual(tensor).tangent is not None


def stays_imaginary(tensor: torch.Tensor) -> bool:
    """See `qnag.pennylane.tensors.stays_imaginary`. Random weights keep the slopes of different entries from cancelling."""
    if is_hidden(tensor) or any(
        part is not None and part.real.any() for part in forward_ad.unpack_dual(tensor)
    ):
        return False
    nodes, waiting = set(), [tensor.grad_fn]
    while waiting:
        if (node := waiting.pop()) is not None and node not in nodes:
            nodes.add(node)
            waiting += [earlier for earlier, _ in node.next_functions]
    leaves = [node.variable for node in nodes if hasattr(node, "variable")]
    if not leaves:
        return not tensor.requires_grad
    weights = 1 + torch.rand(tensor.shape, generator=torch.Generator().manual_seed(0))
    slopes = torch.autograd.grad(tensor, leaves, weights.to(tensor), retain_graph=True, allow_unused=True)
    return not any(slope is not None and slope.any() for slope in slopes)


def _call_named(name: str) -> Call:
    if (call := _CALLS.get(name)) is None:
        raise Error("this graph's circuit is not in this process, so the model must be traced again")
    return call


def values(operands: list[torch.Tensor], name: str) -> torch.Tensor:
    """The values of the named call. `torch.compile` can trace this whole function."""
    if torch.jit.is_tracing():  # asked here, since tracing is paused inside an operator
        _TRACED.add(_call_named(name))
    return _OPERATOR(operands, name, [])[0]


def run(call: Call, operands: Sequence[Any]) -> torch.Tensor:
    """The values. An operand may also be a constant of NumPy's."""
    tensors = [x if isinstance(x, torch.Tensor) else torch.tensor(x, device="cpu") for x in operands]
    return values(tensors, name_of(call)) if tensors else torch.from_numpy(call.values(()))


def _devices(arguments: Sequence[torch.Tensor], wanted: Sequence[int]) -> list[torch.device]:
    """A gradient is where its operand is, and the values are on an accelerator if any operand is."""
    return [arguments[i].device for i in wanted] or [
        next((x for x in arguments if not x.is_cpu), arguments[0]).device
    ]


def _shapes(arguments: Sequence[torch.Tensor], call: Call, wanted: Sequence[int]) -> list[Sequence[int]]:
    return [arguments[i].shape for i in wanted] or [(*call.rows(arguments), call.width)]


def _on_host(arguments: list[torch.Tensor], name: str, wanted: list[int]) -> list[torch.Tensor]:
    arrays = [(x.float() if x.dtype == torch.bfloat16 else x).numpy(force=True) for x in arguments]
    results = _call_named(name).results(arrays, wanted)
    return [
        torch.from_numpy(x).to(device) for x, device in zip(results, _devices(arguments, wanted), strict=True)
    ]


def _fake(arguments: list[torch.Tensor], name: str, wanted: list[int]) -> list[torch.Tensor]:
    call = _call_named(name)
    _TRACED.add(call)
    pairs = zip(_shapes(arguments, call, wanted), _devices(arguments, wanted), strict=True)
    return [torch.empty(shape, dtype=torch.float64, device=device) for shape, device in pairs]


class _Derivative(Derivative):
    def _results(self, arguments: Sequence[Any], wanted: tuple[int, ...]) -> list[Any]:
        return list(_OPERATOR(arguments, name_of(self._call), wanted))

    def _constant(self, array: Any) -> Any:
        with torch.no_grad(), forward_ad._set_fwd_grad_enabled(False):
            return array.clone()

    def _widened(self, array: Any) -> Any:
        return (array.real if array.is_complex() else array).double()


class _Node(_SingleLevelFunction):
    """The operator in one level of differentiation.

    `torch.library.register_autograd` has no forward mode and does not work under `torch.func`. PyTorch also turns
    differentiation off inside `forward` and `jvp`, which would hide them from the outer levels of nested transforms.
    """

    @staticmethod
    def forward(context: Any, job: tuple[Any, ...], *arguments: torch.Tensor) -> tuple[torch.Tensor, ...]:
        name, context.wanted, keys, goes_backward, goes_forward = job
        context.call = _call_named(name)
        if get_proxy_mode() is not None:
            _TRACED.add(context.call)
        context.save_for_backward(*arguments)
        context.save_for_forward(*arguments)
        context.set_materialize_grads(False)
        with (
            torch.set_grad_enabled(goes_backward),
            forward_ad._set_fwd_grad_enabled(goes_forward),
            torch._C._AutoDispatchBelowAutograd(),
        ):
            return tuple(
                _OPERATOR.redispatch(keys & torch._C._after_autograd_keyset, arguments, name, context.wanted)
            )

    @staticmethod
    def backward(context: Any, *cotangents: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        point = context.saved_tensors
        moving = [i for i, is_asked in enumerate(context.needs_input_grad[1:]) if is_asked]
        given = [each for each in cotangents if each is not None]
        wanted = [i for i, each in zip(context.wanted, cotangents, strict=False) if each is not None]
        found = _Derivative(context.call, wanted, moving).transposed(point, given) if given else []
        return None, *map(dict(zip(moving, found, strict=False)).get, range(len(point)))

    @staticmethod
    def jvp(context: Any, _job: None, *tangents: torch.Tensor | None) -> tuple[torch.Tensor, ...]:
        moving = [i for i, tangent in enumerate(tangents) if tangent is not None]
        with forward_ad._set_fwd_grad_enabled(True):
            point = [forward_ad.unpack_dual(x, level=0).primal for x in context.saved_tensors]
            derivative = _Derivative(context.call, context.wanted, moving)
            return tuple(derivative.forward(point, [tangents[i] for i in moving]))


def _differentiable(
    keys: Any, arguments: list[torch.Tensor], name: str, wanted: list[int]
) -> list[torch.Tensor]:
    job = name, wanted, keys, torch.is_grad_enabled(), forward_ad._is_fwd_grad_enabled()
    with enable_single_level_autograd_function():
        return list(_Node.apply(job, *arguments))


def _mapped(_info: Any, axes: Any, arguments: list[torch.Tensor], name: str, wanted: list[int]) -> Any:
    call = _call_named(name)
    folded = Folded(torch, call, arguments, axes[0], [*wanted, len(call.shapes)])
    results = folded.results(_OPERATOR(folded.operands, name, wanted), wanted)
    return results, [0] * len(results)


def _flattened(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    return torch.cat([x.double().reshape(-1) for x in tensors])


def _unflattened(numbers: torch.Tensor, shapes: Sequence[Sequence[int]]) -> list[torch.Tensor]:
    parts = numbers.split([*map(math.prod, shapes)])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _vectorized(arguments: list[torch.Tensor], name: str, wanted: list[int]) -> list[torch.Tensor]:
    """For `vectorize=True` and `is_grads_batched=True`, whose older `vmap` can loop only over one tensor at a time.

    `rows` has each argument's number of rows, or -1 if they share it.
    """
    call = _call_named(name)
    shapes = [*call.shapes, (call.width,)]
    rows = [x.shape[0] if x.ndim > len(own) else -1 for x, own in zip(arguments, shapes, strict=False)]
    numbers = torch.ops.qnag.packed_circuit(_flattened(arguments), name, wanted, rows)
    return _unflattened(numbers, _shapes(arguments, call, wanted))


def _packed(numbers: torch.Tensor, name: str, wanted: list[int], rows: list[int]) -> torch.Tensor:
    call = _call_named(name)
    pairs = zip(rows, [*call.shapes, (call.width,)], strict=False)
    shapes = [own if count < 0 else (count, *own) for count, own in pairs]
    return _flattened(_OPERATOR(_unflattened(numbers, shapes), name, wanted))


_LIBRARY.impl("circuit", _on_host, "CompositeExplicitAutograd")
_LIBRARY.impl("circuit", _differentiable, "Autograd", with_keyset=True)
_LIBRARY.impl("circuit", _vectorized, "Batched")
_LIBRARY.impl("packed_circuit", _packed, "CompositeImplicitAutograd")
torch.library.register_fake(_OPERATOR, _fake, lib=_LIBRARY)
torch.library.register_vmap(_OPERATOR, _mapped, lib=_LIBRARY)
