"""Quantities as one differentiable call of Autograd, which is PennyLane's default interface."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.extend import defvjp_argnums, primitive

from ._derivatives import Quantities, vjp_of_vjp


@primitive
def run(quantities: Quantities, rows: Any, shared: Any) -> Any:
    return quantities.values(np.asarray(rows), np.asarray(shared))


@primitive
def _gradient(quantities: Quantities, rows: Any, shared: Any, cotangents: Any) -> Any:
    return quantities.vjp(np.asarray(rows), np.asarray(cotangents), np.asarray(shared))[1:]


def _run_backward(
    wanted: tuple[int, ...], _values: Any, arguments: Any, _keywords: Any
) -> Callable[[Any], Any]:
    def backward(cotangents: Any) -> Any:
        slopes = _gradient(*arguments, cotangents)
        return [slopes[position - 1] for position in wanted]

    return backward


def _gradient_backward(
    wanted: tuple[int, ...], _slopes: Any, arguments: Any, _keywords: Any
) -> Callable[[Any], Any]:
    def backward(directions: Any) -> Any:
        values, vjp = (functools.partial(call, arguments[0]) for call in (run, _gradient))
        slopes = vjp_of_vjp(values, vjp, np.asarray, arguments[1:], directions, arguments[0].start_parts)
        return [slopes[position - 1] for position in wanted]

    return backward


defvjp_argnums(run, _run_backward)
defvjp_argnums(_gradient, _gradient_backward)
