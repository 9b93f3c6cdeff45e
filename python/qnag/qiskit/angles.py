"""Converts Qiskit's angle expressions from the steps that built them. Their text is wrong: 1/(-a*b) prints as 1/-a*b."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qiskit.circuit import Parameter, ParameterExpression
from qiskit.circuit.parameterexpression import OpCode

from .._core import InputError
from ..circuit import Circuit

_OPERATORS = [
    (OpCode.ADD, "$0 + $1"), (OpCode.SUB, "$0 - $1"), (OpCode.MUL, "$0 * $1"), (OpCode.DIV, "$0 / $1"),
    (OpCode.POW, "$0 ** $1"), (OpCode.RSUB, "$1 - $0"), (OpCode.RDIV, "$1 / $0"), (OpCode.RPOW, "$1 ** $0"),
]  # fmt: skip
_FUNCTIONS = ["sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "abs", "sign", "conj"]
_FORMULAS = {int(code): text for code, text in _OPERATORS} | {
    int(getattr(OpCode, name.upper())): f"{name}($0)" for name in _FUNCTIONS
}


def is_trained(angle: Any) -> bool:
    return isinstance(angle, ParameterExpression) and bool(angle.parameters)


def steps_of(angle: Any) -> list[tuple[int, Any, Any]]:
    """The expression as QPY stores it, for a stack machine: each operation, with the operands to push before it."""
    return [(int(step.op), step.lhs, step.rhs) for step in angle._qpy_replay]


def angle_node(angle: Any, target: Circuit, nodes: Mapping[Parameter, int]) -> int:
    if not is_trained(angle):
        value = complex(angle)
        if value.imag != 0:
            raise InputError(f"an angle holds {value}, but must be real")
        return target._node_of(value.real)
    if isinstance(angle, Parameter):  # is_symbol() also holds for b + 0 * w, which lists both parameters
        return nodes[angle]
    stack: list[int] = []
    for code, *operands in steps_of(angle):
        if code not in _FORMULAS:
            raise InputError(f"qnag cannot follow how the angle {angle} was built")
        stack += [angle_node(operand, target, nodes) for operand in operands if operand is not None]
        count = 2 if "$1" in _FORMULAS[code] else 1
        stack[-count:] = [target._core.expression(_FORMULAS[code], stack[-count:])]
    if len(stack) != 1:  # Qiskit 2.5 can leave a stray step
        raise InputError(f"qnag cannot follow how the angle {angle} was built; it needs Qiskit 2.6 or later")
    return stack.pop()
