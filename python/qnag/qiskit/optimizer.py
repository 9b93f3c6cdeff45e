from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from .._values import Array, as_bounds
from ..scipy import scipy_callback, scipy_method


class Optimizer:
    """A minimizer for VQE, QAOA, VQC and the like. The options are those of `qnag.minimize`, and `maxiter`.

    It first checks whether `fun` is noisy and whether `jac` is its gradient. If either fails, a line search
    would stall, so it takes steps that need none.
    """

    def __init__(self, **options: Any) -> None:
        self.options = options
        # Qiskit's learning models put their own here. It gets the point and its value after each step.
        self.callback: Callable[[Array, float], object] | None = None

    def __call__(
        self,
        fun: Callable[[Array], Any],
        x0: Any,
        jac: Callable[[Array], Any] | None = None,
        bounds: Any = None,
    ) -> Any:
        """Minimizes `fun` from `x0`, as Qiskit's optimizers do."""
        start = np.ravel(x0).astype(float)
        lower, upper = as_bounds(bounds, len(start))
        start = np.clip(start, lower, upper)
        calls = 0

        def value(point: Array) -> float:
            nonlocal calls
            calls += 1
            return float(np.asarray(fun(point)).item())

        noisy = (
            self.options["noisy"]
            if "noisy" in self.options
            else _needs_blind_steps(value, start, jac, lower, upper)
        )
        options: dict[str, Any] = self.options | {"noisy": noisy}
        if self.callback is not None:
            options["callback"] = _both(self.callback, scipy_callback(options.get("callback")))
        result = scipy_method(value, start, jac=jac, bounds=bounds, **options)
        result.nfev = calls
        return result

    minimize = __call__


def _both(of_model: Callable[[Array, float], object], own: Callable[[Any], object]) -> Callable[..., None]:
    def report(intermediate_result: Any) -> None:
        of_model(intermediate_result.x, intermediate_result.fun)
        own(intermediate_result)

    return report


def _is_rough(value: Callable[[Array], float], start: Array, lower: Array, upper: Array) -> bool:
    """Whether values along a short line are not smooth. That reveals a seeded sampler, whose value at one point repeats."""
    step = np.random.default_rng(1).uniform(0.5, 1, len(start)) * np.where(
        upper - start < start - lower, -1e-4, 1e-4
    )
    values = np.array([value(np.clip(start + k * step, lower, upper)) for k in range(1, 5)])
    is_level = (np.diff(values) == 0).any()
    return bool(is_level or abs(np.diff(values, 3)[0]) > 0.01 * np.ptp(values) + 1e-13 * abs(values[0]))


def _needs_blind_steps(
    value: Callable[[Array], float],
    start: Array,
    jac: Callable[[Array], Any] | None,
    lower: Array,
    upper: Array,
) -> bool:
    step = 1e-4
    direction = np.random.default_rng(0).normal(size=len(start))
    direction /= np.linalg.norm(direction)
    direction[(start - step < lower) | (start + step > upper)] = 0
    ahead, behind, again = (value(start + side * step * direction) for side in (1, -1, 1))
    if abs(ahead - again) > 1e-12 * abs(ahead):
        return True
    if jac is None:
        return _is_rough(value, start, lower, upper)
    gradient = np.ravel(jac(start))
    measured, claimed = (ahead - behind) / (2 * step), float(gradient @ direction)
    if abs(measured - claimed) <= 1e-3 * np.linalg.norm(gradient) + 1e-6 * max(abs(ahead), 1):
        return False
    warnings.warn(
        f"jac is not the gradient of fun (it gives a slope of {claimed:.3g} where fun has {measured:.3g}), "
        "so qnag follows jac with steps that need no line search",
        stacklevel=3,
    )
    return True
