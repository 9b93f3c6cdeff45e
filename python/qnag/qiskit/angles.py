"""Converts Qiskit's angle expressions from the steps that built them. Their text is wrong: 1/(-a*b) prints as 1/-a*b."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qiskit.circuit import Parameter, ParameterExpression
from qiskit.circuit.parameterexpression import OpCode

from .._core import InputError, Operator
from ..circuit import Circuit

_OPERATORS = {
    int(OpCode.ADD): Operator.add,
    int(OpCode.SUB): Operator.subtract,
    int(OpCode.MUL): Operator.multiply,
    int(OpCode.DIV): Operator.divide,
    int(OpCode.POW): Operator.power,
}
_REVERSED_OPERATORS = {
    int(OpCode.RSUB): Operator.subtract,
    int(OpCode.RDIV): Operator.divide,
    int(OpCode.RPOW): Operator.power,
}
_FUNCTIONS = {
    int(getattr(OpCode, name.upper())): name
    for name in ["sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "abs", "sign", "conj"]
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
        stack += [angle_node(operand, target, nodes) for operand in operands if operand is not None]
        if code in _FUNCTIONS:
            stack[-1] = target._core.call(_FUNCTIONS[code], stack[-1])
        elif code in _OPERATORS:
            stack[-2:] = [target._core.binary(_OPERATORS[code], stack[-2], stack[-1])]
        elif code in _REVERSED_OPERATORS:
            stack[-2:] = [target._core.binary(_REVERSED_OPERATORS[code], stack[-1], stack[-2])]
        else:
            raise InputError(f"qnag cannot follow how the angle {angle} was built")
    if len(stack) != 1:  # Qiskit 2.5 can leave a stray step
        raise InputError(f"qnag cannot follow how the angle {angle} was built; it needs Qiskit 2.6 or later")
    return stack.pop()
