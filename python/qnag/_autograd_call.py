"""A call as one differentiable operation of Autograd, which is PennyLane's default interface."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from autograd.extend import defvjp_argnums, primitive

from ._call import Call
from ._derivatives import along


@primitive
def _values(*operands: Any, call: Call) -> Any:
    return call.values(operands)


@primitive
def _gradient(*arguments: Any, call: Call, wanted: Sequence[int]) -> Any:
    """The arguments are the operands, and then the cotangents."""
    return tuple(call.vjp(arguments[:-1], arguments[-1], wanted)[1:])


def _values_backward(
    wanted: Sequence[int], _result: Any, operands: Any, keywords: Any
) -> Callable[[Any], Any]:
    return lambda cotangents: _gradient(*operands, cotangents, wanted=wanted, **keywords)


def _gradient_backward(
    asked: Sequence[int], _result: Any, arguments: Any, keywords: Any
) -> Callable[[Any], Any]:
    call, (*operands, cotangents) = keywords["call"], arguments
    of_operands = [i for i in asked if i < len(operands)]

    def both(moved: list[Any]) -> list[Any]:
        slopes = _gradient(*moved, cotangents, call=call, wanted=of_operands) if of_operands else ()
        return [*slopes, *([run(call, moved)] if len(operands) in asked else [])]

    return lambda directions: along(
        both, call, operands, dict(zip(keywords["wanted"], directions, strict=True))
    )


defvjp_argnums(_values, _values_backward)
defvjp_argnums(_gradient, _gradient_backward)


def run(call: Call, operands: Sequence[Any]) -> Any:
    return _values(*operands, call=call)
