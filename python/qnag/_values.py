"""The ways in which callers spell points and noise."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import InputError

Array = NDArray[np.float64]
Point = ArrayLike | Mapping[str, float]
Noise = str | Mapping[str, float] | None
NOTHING: Array = np.zeros(0)


def as_array(point: Point, names: Sequence[str]) -> Array:
    if not isinstance(point, np.ndarray) and isinstance(point, Mapping):
        if wrong := set(names) ^ set(point):
            raise InputError(
                f"the point must give a value for each parameter and no other; see {sorted(wrong)}"
            )
        point = [point[name] for name in names]
    return np.ascontiguousarray(point, dtype=float)


def noise_text(noise: Noise) -> str:
    if isinstance(noise, Mapping):
        return ",".join(f"{kind}={float(probability)!r}" for kind, probability in noise.items())
    return noise or ""


def is_single(precision: str) -> bool:
    if precision not in ("double", "single"):
        raise InputError(f"precision is {precision!r}, but must be 'double' or 'single'")
    return precision == "single"


def checked_shots(shots: int) -> int:
    if not 1 <= shots <= 10**12 or shots != int(shots):
        raise InputError(f"shots is {shots}, but must be a whole number from 1 to 1e12")
    return int(shots)
