"""A call as one differentiable operation of Autograd, which is PennyLane's default interface."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from autograd import builtins
from autograd.core import JVPNode, backward_pass
from autograd.extend import defjvp, defjvp_argnums, defvjp, defvjp_argnums, primitive
from autograd.misc import flatten
from autograd.tracer import getval, isbox

from .._call import Call
from .._derivatives import Derivative


@primitive
def _values(*operands: Any, call: Call) -> Any:
    return call.values(operands)


@primitive
def _gradient(*arguments: Any, call: Call, wanted: Sequence[int]) -> Any:
    """The arguments are the operands, and then the cotangents."""
    return tuple(call.results(arguments, wanted))


class _Derivative(Derivative):
    def _results(self, arguments: Sequence[Any], wanted: tuple[int, ...]) -> list[Any]:
        if wanted:
            return list(_gradient(*arguments, call=self._call, wanted=wanted))
        return [run(self._call, arguments)]

    def _constant(self, array: Any) -> Any:
        return getval(array)

    def _widened(self, array: Any) -> Any:
        return array * np.ones(())


def _backward(moving: Sequence[int], _result: Any, point: Any, keywords: Any) -> Callable[[Any], Any]:
    wanted = keywords.get("wanted", ())
    derivative = _Derivative(keywords["call"], wanted, moving)
    return lambda cotangents: derivative.transposed(point, cotangents if wanted else [cotangents])


def _forward(moving: Sequence[int], tangents: Any, _result: Any, point: Any, keywords: Any) -> Any:
    wanted = keywords.get("wanted", ())
    found = _Derivative(keywords["call"], wanted, moving).forward(point, tangents)
    return builtins.tuple(found) if wanted else found[0]


for _operation in (_values, _gradient):
    defvjp_argnums(_operation, _backward)
    defjvp_argnums(_operation, _forward)


@primitive
def as_array(value: Any) -> Any:
    return np.asarray(value)


defvjp(as_array, lambda _result, _value: lambda cotangent: cotangent)
defjvp(as_array, "same")


def stays_imaginary(value: Any) -> bool:
    """See `tensors.stays_imaginary`. Random weights keep the slopes of different entries from cancelling."""
    weights = np.random.default_rng(0).uniform(1, 2, np.shape(value)) + 0j
    while isbox(value):
        node = value._node
        slopes = np.real(node.g) if isinstance(node, JVPNode) else flatten(backward_pass(weights, node))[0]
        if np.any(getval(slopes)):
            return False
        value = value._value
    return not np.real(value).any()


def run(call: Call, operands: Sequence[Any]) -> Any:
    return _values(*operands, call=call)
