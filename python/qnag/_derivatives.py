"""What every framework's differentiable call is made of, beyond values and their vector-Jacobian product.

Only the framework's own operations are used, so each result can be differentiated again.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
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


def along(
    function: Callable[[list[Any]], Sequence[Any]],
    call: Call,
    operands: Sequence[Any],
    directions: dict[int, Any],
    radians: float = DOUBLE_STEP,
) -> list[Any]:
    """The derivative of each of a function's results, as some operands move in these directions."""
    frequency: Any = 0
    for i, direction in directions.items():
        bound = float(call.frequencies[i].max(initial=1))
        if math.isinf(bound):
            raise Error(
                "second derivatives and forward mode need angles that are linear in the parameters; "
                "compute the nonlinear part outside the circuit"
            )
        if size := math.prod(call.shapes[i]):
            frequency = frequency + bound * abs(direction).reshape(-1, size).sum(1).max()
    step = radians / (frequency + (frequency == 0))
    terms = []
    for place, weight in STENCIL:
        moved = [x + place * step * directions[i] if i in directions else x for i, x in enumerate(operands)]
        terms.append([weight / step * result for result in function(moved)])
    return [sum(parts[1:], parts[0]) for parts in zip(*terms, strict=True)]


class Folded:
    """Operands that `vmap` maps over, as the rows of one batch. `xp` is the framework's NumPy.

    A cotangent may follow the operands. Those in `spread` get a row for each mapped entry even if they have none.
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

    def values(self, flat: Any) -> Any:
        return flat.reshape(self._mapped, *self._rows, flat.shape[-1])

    def gradient(self, i: int, flat: Any) -> Any:
        split = flat.reshape((self._mapped, *self._rows, *self._shapes[i]))
        return split.sum(1) if self._rows and not self._by_row[i] else split
