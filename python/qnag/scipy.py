from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ._bounds import Box
from ._values import Array
from .jobs import minimize
from .result import Step


def scipy_method(
    fun: Callable[..., Any],
    x0: Any,
    args: tuple[Any, ...] = (),
    *,
    jac: Callable[..., Any] | None = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    constraints: Any = (),
    callback: Callable[..., Any] | None = None,
    tol: float | None = None,
    maxiter: int | None = None,
    disp: bool = False,
    **options: Any,
) -> Any:
    """A method for `scipy.optimize.minimize`. Further options are those of `qnag.minimize`."""
    from scipy.optimize import OptimizeResult

    if constraints or hess is not None or hessp is not None:
        raise ValueError("qnag.scipy_method takes bounds, but no constraints, hess or hessp")
    box = Box(bounds, np.size(x0))
    calls = {"nfev": 0, "njev": 0}

    def value(free: Array) -> Any:
        calls["nfev"] += 1
        return fun(box.inside(free), *args)

    def gradient(free: Array) -> Any:
        calls["njev"] += 1
        return jac and np.ravel(jac(box.inside(free), *args)) * box.slopes(free)

    def report(step: Step) -> None:
        if callback is None:
            return
        if wants_result:
            callback(intermediate_result=OptimizeResult(x=box.inside(step.x), fun=step.value, nit=step.step))
        else:
            callback(box.inside(step.x))

    arguments = inspect.signature(callback).parameters if callback and not inspect.isbuiltin(callback) else {}
    wants_result = set(arguments) == {"intermediate_result"}
    options = {"steps": maxiter, "tolerance": tol} | options
    start = box.free(np.ravel(x0).astype(float))
    result = minimize(
        value, start, jac=gradient if jac else None, callback=report if callback else None, **options
    )
    if disp:
        print(result.finding)
    status = {"converged": 0, "step_limit": 1, "stalled": 2, "diverged": 3, "interrupted": 99}[
        result.stop_reason
    ]
    value_found = np.nan if result.value is None else result.value
    return OptimizeResult(
        x=box.inside(result.x),
        fun=value_found,
        success=status == 0,
        status=status,
        message=result.finding,
        nit=result.steps,
        **calls,
    )
