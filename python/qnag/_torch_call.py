"""Quantities as one differentiable call of PyTorch, which `torch.func` and `torch.vmap` can transform."""

from __future__ import annotations

import functools
import inspect
from typing import Any

import torch

from ._core import Error
from ._derivatives import Quantities, vjp_of_vjp
from ._readouts import Readouts


def _to_numpy(tensor: torch.Tensor) -> Any:
    return tensor.detach().to("cpu", torch.float64).numpy()


def _mapped_first(size: int, axes: Any, tensors: Any) -> list[torch.Tensor]:
    """Each tensor with the axis that `vmap` maps over in front. One that has none is repeated."""
    return [
        tensor.expand(size, *tensor.shape) if axis is None else tensor.movedim(axis, 0)
        for axis, tensor in zip(axes, tensors, strict=True)
    ]


class _Call(torch.autograd.Function):
    def __init_subclass__(cls) -> None:
        # PyTorch asks for it on every call, and working it out takes longer than a small circuit does.
        cls.forward.__signature__ = inspect.signature(cls.forward)

    @staticmethod
    def setup_context(context: Any, inputs: Any, output: Any) -> None:
        context.quantities = inputs[0]
        context.save_for_backward(*inputs[1:])


class _Gradient(_Call):
    """A node of its own, so that a loss that holds a gradient cannot take it for a constant."""

    @staticmethod
    def forward(
        quantities: Quantities, rows: torch.Tensor, shared: torch.Tensor, cotangents: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        _, by_row, by_shared = quantities.vjp(_to_numpy(rows), _to_numpy(cotangents), _to_numpy(shared))
        return torch.from_numpy(by_row).to(rows), torch.from_numpy(by_shared).to(shared)

    @staticmethod
    def backward(context: Any, by_row: torch.Tensor, by_shared: torch.Tensor) -> tuple[Any, ...]:
        if isinstance(context.quantities, Readouts):  # its parameters may enter any gates, in any expression
            raise Error("QuantumLayer has no second derivatives, so its gradient cannot be differentiated")
        values, vjp = (functools.partial(call.apply, context.quantities) for call in (_Values, _Gradient))
        return None, *vjp_of_vjp(
            values,
            vjp,
            by_row.new_tensor,
            context.saved_tensors,
            (by_row, by_shared),
            context.quantities.start_parts,
        )

    @staticmethod
    def vmap(info: Any, axes: Any, quantities: Quantities, *tensors: torch.Tensor) -> Any:
        points = zip(*_mapped_first(info.batch_size, axes[1:], tensors), strict=True)
        by_row, by_shared = zip(*(_Gradient.apply(quantities, *point) for point in points), strict=True)
        return (torch.stack(by_row), torch.stack(by_shared)), (0, 0)


class _Values(_Call):
    @staticmethod
    def forward(quantities: Quantities, rows: torch.Tensor, shared: torch.Tensor) -> torch.Tensor:
        values = quantities.values(_to_numpy(rows), _to_numpy(shared))
        return torch.from_numpy(values).to(rows.device, torch.promote_types(rows.dtype, shared.dtype))

    @staticmethod
    def backward(context: Any, cotangents: torch.Tensor) -> tuple[Any, ...]:
        return None, *_Gradient.apply(context.quantities, *context.saved_tensors, cotangents)

    @staticmethod
    def vmap(info: Any, axes: Any, quantities: Quantities, rows: torch.Tensor, shared: torch.Tensor) -> Any:
        all_rows, all_shared = _mapped_first(info.batch_size, axes[1:], (rows, shared))
        if axes[2] is None:  # only the rows differ, so they are one batch
            return run(quantities, all_rows.flatten(0, 1), shared).unflatten(0, all_rows.shape[:2]), 0
        return torch.stack([run(quantities, *point) for point in zip(all_rows, all_shared, strict=True)]), 0


def run(quantities: Quantities, rows: torch.Tensor, shared: torch.Tensor) -> torch.Tensor:
    return _Values.apply(quantities, rows, shared)
