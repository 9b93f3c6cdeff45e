"""A call as one differentiable operation of PyTorch, which `torch.func` and `torch.vmap` can transform.

An operand may also be a constant of NumPy's. The values are in double precision, on the first tensor's device.
"""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import torch

from ._call import Call
from ._derivatives import Folded, along


class _Job:
    """Not a tuple, which `torch.func` would take apart."""

    def __init__(self, call: Call, wanted: Sequence[int] = ()) -> None:
        self.call, self.wanted = call, wanted


def _plain(operands: Sequence[Any]) -> list[Any]:
    return [x.double().numpy(force=True) if isinstance(x, torch.Tensor) else x for x in operands]


def _saved(context: Any) -> list[Any]:
    tensors = iter(context.saved_tensors)
    return [next(tensors) if constant is None else constant for constant in context.constants]


def _along(function: Any, call: Call, operands: list[Any], directions: dict[int, Any]) -> list[Any]:
    return (
        along(function, call, operands, {i: each.double() for i, each in directions.items()})
        if directions
        else []
    )


def _widened(operands: Sequence[Any]) -> list[Any]:
    return [x.double() if isinstance(x, torch.Tensor) else x for x in operands]


def _given(tangents: Sequence[Any]) -> dict[int, Any]:
    return {i: tangent for i, tangent in enumerate(tangents) if tangent is not None}


class _Operation(torch.autograd.Function):
    def __init_subclass__(cls) -> None:
        # PyTorch asks for it on every call, and working it out takes longer than a small circuit does.
        cls.forward.__signature__ = inspect.signature(cls.forward)

    @staticmethod
    def setup_context(context: Any, inputs: Any, output: Any) -> None:
        context.job, *arguments = inputs
        context.constants = [None if isinstance(x, torch.Tensor) else x for x in arguments]
        tensors = [x for x in arguments if isinstance(x, torch.Tensor)]
        context.save_for_backward(*tensors)
        context.save_for_forward(*tensors)


class _Gradient(_Operation):
    """Of the operands and then the cotangents."""

    @staticmethod
    def forward(job: _Job, *arguments: Any) -> tuple[torch.Tensor, ...]:
        *operands, cotangents = _plain(arguments)
        slopes = job.call.vjp(operands, cotangents, job.wanted)[1:]
        return tuple(
            torch.from_numpy(slope).to(arguments[i]) for i, slope in zip(job.wanted, slopes, strict=True)
        )

    @staticmethod
    def backward(context: Any, *directions: torch.Tensor) -> tuple[Any, ...]:
        call, (*operands, cotangents) = context.job.call, _widened(_saved(context))
        asked = [i for i, is_asked in enumerate(context.needs_input_grad[1:-1]) if is_asked]

        def both(moved: list[Any]) -> list[Any]:
            return [
                run(call, moved),
                *(_Gradient.apply(_Job(call, asked), *moved, cotangents) if asked else ()),
            ]

        by_cotangent, *slopes = _along(
            both, call, operands, dict(zip(context.job.wanted, directions, strict=True))
        )
        by_operand = dict(zip(asked, slopes, strict=True))
        return None, *map(by_operand.get, range(len(operands))), by_cotangent

    @staticmethod
    def jvp(context: Any, _job: None, *tangents: Any) -> tuple[Any, ...]:
        job, saved = context.job, _saved(context)
        *operands, cotangents = _widened(saved)
        parts = [
            _along(
                lambda at: _Gradient.apply(job, *at, cotangents), job.call, operands, _given(tangents[:-1])
            )
        ]
        parts.append([] if tangents[-1] is None else _Gradient.apply(job, *operands, tangents[-1]))
        return tuple(
            sum(terms[1:], terms[0]).to(saved[i])
            for i, *terms in zip(job.wanted, *filter(None, parts), strict=True)
        )

    @staticmethod
    def vmap(_info: Any, axes: Any, job: _Job, *arguments: Any) -> Any:
        folded = Folded(torch, job.call, arguments, axes[1:], [*job.wanted, len(arguments) - 1])
        slopes = _Gradient.apply(job, *folded.operands)
        return tuple(map(folded.gradient, job.wanted, slopes)), (0,) * len(slopes)


class _Values(_Operation):
    @staticmethod
    def forward(job: _Job, *operands: Any) -> torch.Tensor:
        place = next((x.device for x in operands if isinstance(x, torch.Tensor)), None)
        return torch.as_tensor(job.call.values(_plain(operands)), device=place)

    @staticmethod
    def backward(context: Any, cotangents: torch.Tensor) -> tuple[Any, ...]:
        wanted = [i for i, is_wanted in enumerate(context.needs_input_grad[1:]) if is_wanted]
        slopes = _Gradient.apply(_Job(context.job.call, wanted), *_saved(context), cotangents)
        by_operand = dict(zip(wanted, slopes, strict=True))
        return None, *map(by_operand.get, range(len(context.constants)))

    @staticmethod
    def jvp(context: Any, _job: None, *tangents: Any) -> Any:
        call = context.job.call
        return _along(lambda at: [run(call, at)], call, _widened(_saved(context)), _given(tangents))[0]

    @staticmethod
    def vmap(_info: Any, axes: Any, job: _Job, *operands: Any) -> Any:
        folded = Folded(torch, job.call, operands, axes[1:])
        return folded.values(run(job.call, folded.operands)), 0


def run(call: Call, operands: Sequence[Any]) -> torch.Tensor:
    return _Values.apply(_Job(call), *operands)
