from __future__ import annotations

from typing import Any

import numpy as np

from ._values import Array


class Box:
    """Bounds, kept by a change of variables: x = middle + half sin(u / half), or x = bound ± (sqrt(u² + 1) - 1)."""

    def __init__(self, bounds: Any, size: int) -> None:
        self.low, self.high = np.full(size, -np.inf), np.full(size, np.inf)
        if hasattr(bounds, "lb"):
            self.low[:], self.high[:] = bounds.lb, bounds.ub
        elif bounds is not None:
            self.low[:] = [-np.inf if low is None else low for low, _ in bounds]
            self.high[:] = [np.inf if high is None else high for _, high in bounds]
        if (self.low > self.high).any():
            raise ValueError("a lower bound is above its upper bound")
        self.both = np.isfinite(self.low) & np.isfinite(self.high)
        self.one = np.isfinite(self.low) ^ np.isfinite(self.high)
        self.middle = (self.low[self.both] + self.high[self.both]) / 2
        self.half = np.maximum((self.high[self.both] - self.low[self.both]) / 2, 1e-300)
        self.side = np.where(np.isfinite(self.low), 1.0, -1.0)[self.one]
        self.edge = np.where(np.isfinite(self.low), self.low, self.high)[self.one]

    def inside(self, free: Array) -> Array:
        x = free.copy()
        x[self.both] = self.middle + self.half * np.sin(free[self.both] / self.half)
        x[self.one] = self.edge + self.side * (np.hypot(free[self.one], 1) - 1)
        return np.clip(x, self.low, self.high)

    def slopes(self, free: Array) -> Array:
        slopes = np.ones(len(free))
        slopes[self.both] = np.cos(free[self.both] / self.half) * (self.half > 1e-300)
        slopes[self.one] = self.side * free[self.one] / np.hypot(free[self.one], 1)
        return slopes

    def free(self, x: Array) -> Array:
        """The inverse of `inside`, a little off the bounds, where the slope is zero."""
        free = np.clip(x, self.low, self.high)
        free[self.both] = self.half * np.arcsin(
            np.clip((free[self.both] - self.middle) / self.half, -0.9999, 0.9999)
        )
        free[self.one] = np.sqrt((1 + np.maximum(self.side * (free[self.one] - self.edge), 1e-4)) ** 2 - 1)
        return free
