"""The arrays that PennyLane passes on, which may be any framework's."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pennylane as qml
from autograd.tracer import Box, getval

from .._call import Call
from . import autograd_call


@functools.cache
def _framework_of(kind: type) -> str | None:
    if issubclass(kind, Box):
        return "autograd"
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if issubclass(kind, np.ndarray | float | int):
        return None
    return "torch" if "torch" in packages else "jax" if packages & {"jax", "jaxlib"} else None


def is_plain(value: Any) -> bool:
    """Whether it is known that no framework differentiates it or maps over it."""
    return _framework_of(type(value)) is None  # type: ignore[arg-type]


def framework_of(values: Iterable[Any]) -> str | None:
    return next(filter(None, map(_framework_of, map(type, values))), None)


def plain(value: Any) -> Any:
    """The value as a NumPy array. It raises for one that JAX is tracing."""
    is_torchs = framework_of([value]) == "torch"
    return value.numpy(force=True) if is_torchs else np.asarray(getval(value))


def known_value(value: Any) -> Any:
    """The value as a NumPy array, or None under a transform that hides its numbers."""
    if hasattr(value, "to_concrete_value"):
        value = value.to_concrete_value()
    try:
        return None if value is None else plain(value)
    except RuntimeError:  # a tensor of `torch.func` has no storage
        return None


def stays_imaginary(value: Any) -> bool:
    """Whether its real part and that part's derivative are known to be 0. That holds for 1j * t, but not for a + 1j at a = 0."""
    framework = framework_of([value])
    if framework == "torch":
        from ..torch import operator

        return operator.stays_imaginary(value)
    if framework == "autograd":
        return autograd_call.stays_imaginary(value)
    return not is_traced(value) and not plain(value).real.any()


def is_traced(value: Any) -> bool:
    """Whether a framework may be differentiating it."""
    framework = framework_of([value])
    if framework == "torch":
        from ..torch import operator

        return operator.is_traced(value)
    return framework == "autograd" or hasattr(value, "to_concrete_value")


def as_result(value: Any, framework: str | None) -> Any:
    """The value in the type that PennyLane's devices give. Autograd cannot differentiate a bare NumPy number minus a tensor."""
    if isinstance(value, Box):
        return autograd_call.as_array(value)
    return qml.numpy.tensor(value) if framework == "autograd" and is_plain(value) else value


def is_complex(value: Any) -> bool:
    return isinstance(value, complex) or "complex" in str(getattr(value, "dtype", ""))


def parts_of(entries: Any) -> Any:
    """The real and imaginary parts, on a new last axis."""
    if is_plain(entries):
        return np.asarray(entries, complex, "C")[..., None].view(float)
    if not is_complex(entries):
        return entries[..., None] * qml.math.convert_like(np.array([1.0, 0.0]), entries)
    return qml.math.stack([qml.math.real(entries), qml.math.imag(entries)], axis=-1)


def complex_of(parts: Any) -> Any:
    """Complex numbers from real and imaginary parts that alternate along the last axis."""
    return (
        np.ascontiguousarray(parts).view(complex)
        if is_plain(parts)
        else parts[..., 0::2] + 1j * parts[..., 1::2]
    )


def run(call: Call, operands: Sequence[Any], framework: str | None) -> Any:
    if framework == "autograd":
        return autograd_call.run(call, operands)
    if framework is None:
        return call.values(operands)
    operands = [np.asarray(operand, float) if is_plain(operand) else operand for operand in operands]
    if framework == "torch":
        from ..torch import operator

        return operator.run(call, operands)
    from ..jax import primitive

    return primitive.run(call, operands)
