"""The ways in which callers spell points, noise and precision."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._core import InputError
from .noise import NoiseModel

Array = NDArray[np.float64]
Point = ArrayLike | Mapping[str, float]
Noise = NoiseModel | str | os.PathLike[str] | Mapping[str, Any] | Any | None  # the last is one of Qiskit's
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
    """From SciPy's `Bounds`, or a pair for each parameter in which None is no bound. Both are finite, for JSON."""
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


def _rate_text(kind: str, value: Any) -> str:
    return "+".join(np.atleast_1d(value)) if kind == "except" else repr(float(value))


def noise_text(noise: Noise) -> str:
    """Rates, or a model's JSON."""
    if noise is None:
        return ""
    if isinstance(noise, NoiseModel):
        return noise.to_json()
    if isinstance(noise, os.PathLike):
        return _core.read_noise_file(os.fspath(noise))
    if isinstance(noise, str):
        is_file = not noise.startswith("{") and (noise.endswith(".json") or os.path.exists(noise))
        return _core.read_noise_file(noise) if is_file else noise
    if comes_from("qiskit", noise) or comes_from("qiskit_aer", noise):
        from .qiskit.noise import noise_text as from_qiskit

        return from_qiskit(noise)
    if isinstance(noise, Mapping) and {"gates", "qubits"} & set(noise):
        return json.dumps(dict(noise))
    if isinstance(noise, Mapping):
        return ",".join(f"{kind}={_rate_text(kind, value)}" for kind, value in noise.items())
    raise InputError(
        f"noise is a {type(noise).__name__}, but must be a NoiseModel or its file, Aer's model, a backend, "
        "text such as 'depolarizing=0.001,readout=0.02', or a mapping of those kinds to probabilities"
    )


def check_noise(circuit: _core.Circuit, noise: str, is_sampled: bool = False) -> None:
    """Raises if the noise does not fit the circuit, and warns where it seems to miss it."""
    for warning in _core.noise_warnings(circuit, noise, is_sampled) if noise else ():
        warnings.warn(warning, stacklevel=3)


class Hardware(NamedTuple):
    """How circuits are run, as the bindings take it."""

    noise: str = ""
    is_single: bool = False
    method: str = "auto"
    device: str = "cpu"


IDEAL = Hardware()


def hardware_of(
    noise: Noise = None, precision: str = "double", method: str = "auto", device: str = "cpu"
) -> Hardware:
    if precision not in ("double", "single"):
        raise InputError(f"precision is {precision!r}, but must be 'double' or 'single'")
    return Hardware(noise_text(noise), precision == "single", method, str(device))


def comes_from(package: str, thing: object) -> bool:
    """Whether its class or a base is that package's, which need not be installed."""
    return any(kind.__module__.partition(".")[0] == package for kind in type(thing).__mro__)


def checked_shots(shots: int) -> int:
    if not 1 <= shots <= 10**12 or shots != int(shots):
        raise InputError(f"shots is {shots}, but must be a whole number from 1 to 1e12")
    return int(shots)
