"""The ways in which callers spell points, bounds and shots."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import InputError

Array = NDArray[np.float64]
Point = ArrayLike | Mapping[str, float]
NOTHING: Array = np.zeros(0)


def as_array(point: Point, names: Sequence[str]) -> Array:
    if not isinstance(point, np.ndarray) and isinstance(point, Mapping):
        if wrong := set(names) ^ set(point):
            raise InputError(
                f"the point must give a value for each parameter and no other; see {sorted(wrong)}"
            )
        point = [point[name] for name in names]
    return np.ascontiguousarray(point, dtype=float)


def as_rows(points: Array, names: Sequence[str]) -> Array:
    if points.shape[-1] != len(names):
        raise InputError(f"the circuit has {len(names)} parameters, but the points have shape {points.shape}")
    return points.reshape(int(np.prod(points.shape[:-1])), len(names))


def as_bounds(bounds: Any, size: int) -> tuple[Array, Array]:
    """From SciPy's `Bounds`, or a pair for each parameter in which None is no bound. The results are finite, as JSON needs."""
    largest = np.finfo(float).max
    lower, upper = np.full(size, -largest), np.full(size, largest)
    if hasattr(bounds, "lb"):
        lower[:], upper[:] = bounds.lb, bounds.ub
    elif bounds is not None:
        if len(bounds) not in (1, size):
            raise InputError(f"there are {len(bounds)} bounds for {size} parameters")
        lower[:] = [-largest if low is None else low for low, _ in bounds]
        upper[:] = [largest if high is None else high for _, high in bounds]
    if not (lower <= upper).all():
        raise InputError(
            f"the lower bound of parameter {np.argmin(lower <= upper)} is not at or below its upper bound"
        )
    return np.maximum(lower, -largest), np.minimum(upper, largest)


class Hardware(NamedTuple):
    """Older pickles name this class. `simulator_options.with_options` converts it."""

    noise: str
    is_single: bool
    method: str
    device: str


def comes_from(package: str, thing: object) -> bool:
    """Whether that package defines the object's class or one of its bases. It does not import the package."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(thing).__mro__)


def checked_shots(shots: int) -> int:
    if not 1 <= shots <= 10**12 or shots != int(shots):
        raise InputError(f"shots is {shots}, but must be a whole number from 1 to 1e12")
    return int(shots)
