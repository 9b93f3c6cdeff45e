"""Forward mode, higher derivatives and `vmap` for every framework, from a call's values and vector-Jacobian product.

They use only the framework's own operations, so each result can be differentiated again.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._call import Call, Shape
from ._core import Error

# f'(0) = sum of weight * f(place), to eighth order. With steps of a 30th of a radian of the highest frequency, that is
# right to 1e-13.
STENCIL = [
    (side * place, side * weight)
    for place, weight in enumerate([4 / 5, -1 / 5, 4 / 105, -1 / 280], 1)
    for side in (1, -1)
]
DOUBLE_STEP, SINGLE_STEP = 1 / 30, 1 / 3
# A step for a lower frequency could overflow.
LEAST_DOUBLE_FREQUENCY, LEAST_SINGLE_FREQUENCY = 1e-200, 1e-30


class Derivative(ABC):
    """The derivative of `call.results(arguments, wanted)` by the arguments numbered in `moving`, and its transpose.

    A framework's subclass supplies the differentiable operation.
    """

    def __init__(self, call: Call, wanted: Sequence[int], moving: Sequence[int]) -> None:
        self._call, self._wanted = call, tuple(wanted)
        self._operands = tuple(i for i in moving if i < len(call.shapes))
        self._moves_cotangents = len(self._operands) < len(moving)

    @abstractmethod
    def _results(self, arguments: Sequence[Any], wanted: tuple[int, ...]) -> list[Any]:
        """`Call.results`, as the framework's operation."""

    @abstractmethod
    def _constant(self, array: Any) -> Any:
        """The same numbers, through which no derivative passes."""

    def _widened(self, array: Any) -> Any:
        """In the framework's highest precision."""
        return array

    def _is_single(self) -> bool:
        return self._call.is_single

    def forward(self, point: Sequence[Any], tangents: Sequence[Any]) -> list[Any]:
        """The tangent of each result, from that of each moving argument."""
        parts = []
        if self._operands:
            directions = dict(zip(self._operands, tangents, strict=False))
            parts.append(self._along([self._wanted], point, directions))
        if self._moves_cotangents:
            parts.append(self._results([*point[:-1], tangents[-1]], self._wanted))
        return _sums(parts)

    def transposed(self, point: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
        """The cotangent of each moving argument, from that of each result."""
        if not self._wanted:
            return self._results([*point, *cotangents], self._operands)
        # A Hessian is its own transpose.
        asked = [self._operands] * bool(self._operands) + [()] * self._moves_cotangents
        return self._along(asked, point, dict(zip(self._wanted, cotangents, strict=True)))

    def _along(
        self, asked: Sequence[tuple[int, ...]], point: Sequence[Any], directions: dict[int, Any]
    ) -> list[Any]:
        """The derivative of the results for each `wanted` in `asked`, as some operands move in these directions.

        Each row of a batch has its own step size, so batched and shared operands are differenced separately.
        """
        groups: dict[bool, dict[int, Any]] = {}
        for i, direction in directions.items():
            by_row = len(direction.shape) > len(self._call.shapes[i])
            groups.setdefault(by_row, {})[i] = self._widened(direction)
        return _sums([self._difference(asked, point, group) for group in groups.values()])

    def _difference(
        self, asked: Sequence[tuple[int, ...]], point: Sequence[Any], directions: dict[int, Any]
    ) -> list[Any]:
        step, count = self._step(directions), len(self._call.shapes)

        def steps_for(array: Any) -> Any:
            return step.reshape((-1,) + (1,) * (len(array.shape) - 1)) if np.shape(step) else step

        start = [self._widened(x) if i in directions else x for i, x in enumerate(point[:count])]
        moves = {i: steps_for(direction) * direction for i, direction in directions.items()}
        # A gradient may be a sum over the rows, so there each row's cotangent is divided by its step.
        cotangents = [self._widened(x) / steps_for(x) for x in point[count:]]
        terms = []
        for place, weight in STENCIL:
            moved = [x + place * moves[i] if i in moves else x for i, x in enumerate(start)]
            results = []
            for wanted in asked:
                found = self._results(moved + cotangents if wanted else moved, wanted)
                results += found if wanted else [found[0] / steps_for(found[0])]
            terms.append([weight * result for result in results])
        return _sums(terms)

    def _step(self, directions: dict[int, Any]) -> Any:
        """The step of the differences, which is small beside the shortest period along the directions. A batch has one for each row."""
        frequency: Any = 0
        for i, direction in directions.items():
            bound, own = float(self._call.frequencies[i].max(initial=1)), self._call.shapes[i]
            if math.isinf(bound):
                raise Error(
                    "second derivatives and forward mode need angles that are linear in the parameters; "
                    "compute the nonlinear part outside the circuit"
                )
            rows = tuple(direction.shape)[: len(direction.shape) - len(own)]
            frequency = frequency + bound * abs(self._constant(direction)).reshape(
                (*rows, math.prod(own))
            ).sum(-1)
        radians, least = (
            (SINGLE_STEP, LEAST_SINGLE_FREQUENCY)
            if self._is_single()
            else (DOUBLE_STEP, LEAST_DOUBLE_FREQUENCY)
        )
        return radians / (frequency + (frequency < least))


def _sums(terms: Sequence[Sequence[Any]]) -> list[Any]:
    return [sum(parts[1:], parts[0]) for parts in zip(*terms, strict=True)]


class Folded:
    """Operands that `vmap` maps over, as the rows of one batch. `xp` is the framework's NumPy.

    A cotangent may follow the operands. Those numbered in `spread` are repeated for each row even if they are not mapped.
    """

    def __init__(
        self,
        xp: Any,
        call: Call,
        operands: Sequence[Any],
        axes: Sequence[int | None],
        spread: Sequence[int] = (),
    ) -> None:
        self._xp, self._shapes = xp, [*call.shapes, (call.width,)]
        moved = [x if not axis else xp.moveaxis(x, axis, 0) for x, axis in zip(operands, axes, strict=True)]
        self._mapped = next(x.shape[0] for x, axis in zip(moved, axes, strict=True) if axis is not None)
        unmapped = [tuple(np.shape(x))[axis is not None :] for x, axis in zip(moved, axes, strict=True)]
        self._by_row = [len(shape) > len(own) for shape, own in zip(unmapped, self._shapes, strict=False)]
        self._rows: Shape = next((s[:1] for s, has in zip(unmapped, self._by_row, strict=True) if has), ())
        self.operands = [
            self._fold(i, x, axis is not None) if axis is not None or self._by_row[i] or i in spread else x
            for i, (x, axis) in enumerate(zip(moved, axes, strict=True))
        ]

    def _fold(self, i: int, operand: Any, is_mapped: bool) -> Any:
        if is_mapped and not self._rows:
            return operand
        xp = np if isinstance(operand, np.ndarray | float) else self._xp
        own, rows = self._shapes[i], math.prod(self._rows)
        given = xp.reshape(operand, (self._mapped if is_mapped else 1, rows if self._by_row[i] else 1, *own))
        return xp.broadcast_to(given, (self._mapped, rows, *own)).reshape(self._mapped * rows, *own)

    def results(self, flat: Sequence[Any], wanted: Sequence[int]) -> list[Any]:
        """`Call.results` of the folded operands, with the mapped axis first."""
        if wanted:
            return [*map(self._gradient, wanted, flat)]
        return [flat[0].reshape(self._mapped, *self._rows, flat[0].shape[-1])]

    def _gradient(self, i: int, flat: Any) -> Any:
        split = flat.reshape((self._mapped, *self._rows, *self._shapes[i]))
        return split.sum(1) if self._rows and not self._by_row[i] else split
