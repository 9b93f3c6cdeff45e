"""The keywords that every class which simulates circuits takes."""

from __future__ import annotations

import math
import numbers

from .._core import DEFAULT_SHOTS, InputError
from ..noise import Noise
from ..simulator_options import SimulatorOptions
from .cache import Plans


def shots_for(precision: float | None) -> int:
    """The shots that give this standard error to a value whose variance is 1."""
    return math.ceil(precision**-2) if precision else DEFAULT_SHOTS


class Simulating:
    """As in Qiskit, `precision` is the standard error that results may have. Simulation is in double precision."""

    # An older pickle lacks some of these.
    noise: Noise = None
    method = "auto"
    device = "cpu"
    precision: float | None = None

    def __init__(self, noise: Noise, method: str, device: str, precision: float | None) -> None:
        if precision is not None and not (isinstance(precision, numbers.Real) and precision >= 0):
            raise InputError(
                f"precision is {precision!r}, but in Qiskit it is a standard error, which is a number from 0 up"
            )
        self.noise, self.method, self.device, self.precision = noise, method, device, precision
        self._plans = Plans.shared()

    @property
    def _options(self) -> SimulatorOptions:
        """Made for each run, since the attributes and a noise model may change between runs."""
        return SimulatorOptions(self.noise, self.method, self.device)
