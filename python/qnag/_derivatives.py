"""What every framework's differentiable call is made of."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ._values import Array


class Quantities(Protocol):
    """Real values of a circuit, indexed by row and quantity. `shared` holds the parameters of every row."""

    def values(self, rows: Array, shared: Array) -> Array: ...

    def vjp(self, rows: Array, cotangents: Array, shared: Array) -> tuple[Any, Array, Array]:
        """The last two are the gradient of the sum of cotangent * value: by each row, and by `shared`."""


# f'(t) = sum of weight * f(t + shift), for an f whose frequencies are 1/2 and 1. They are the only ones that the angle
# of a single gate can have in an amplitude or an expectation, under any controls.
_NEAR, _FAR = (math.sqrt(2) + 1) / (4 * math.sqrt(2)), (math.sqrt(2) - 1) / (4 * math.sqrt(2))
_SHIFT_RULE = [
    (math.pi / 2, _NEAR),
    (-math.pi / 2, -_NEAR),
    (3 * math.pi / 2, -_FAR),
    (-3 * math.pi / 2, _FAR),
]
# Amplitudes are linear in a loaded state and expectations are quadratic, so a central difference is exact.
_STATE_RULE = [(1.0, 0.5), (-1.0, -0.5)]


def vjp_of_vjp(
    values: Callable[[Any, Any], Any],
    vjp: Callable[[Any, Any, Any], Any],
    as_tensor: Callable[[Array], Any],
    point: tuple[Any, Any, Any],
    directions: tuple[Any, Any],
    start_parts: int,
) -> tuple[Any, Any, Any]:
    """The gradient of directions . vjp(point), by the point's rows, shared angles and cotangents.

    Each angle must belong to one gate, but for the last `start_parts` of a row, which are a loaded state's.
    Only the framework's own `values` and `vjp` are called, so the result can be
    differentiated again.
    """
    rows, shared, cotangents = point
    by_row, by_shared, by_cotangent = (0 * tensor for tensor in point)
    row_count = rows.shape[1]
    for angle in range(row_count + shared.shape[0]):
        along = directions[0][:, angle, None] if angle < row_count else directions[1][angle - row_count]
        is_of_state = row_count - start_parts <= angle < row_count
        for shift, weight in _STATE_RULE if is_of_state else _SHIFT_RULE:
            step = as_tensor(shift * (np.arange(row_count + shared.shape[0]) == angle))
            moved = rows + step[:row_count], shared + step[row_count:]
            slopes = vjp(*moved, weight * along * cotangents)
            by_row, by_shared = by_row + slopes[0], by_shared + slopes[1]
            by_cotangent = by_cotangent + weight * along * values(*moved)
    return by_row, by_shared, by_cotangent
