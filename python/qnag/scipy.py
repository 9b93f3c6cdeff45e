from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from ._values import Array
from .jobs import minimize
from .result import Step


def scipy_callback(callback: Callable[..., Any] | None) -> Callable[[Any], object]:
    """Either of SciPy's two styles, as a function of the intermediate result."""
    if callback is None:
        return lambda result: None
    arguments = {} if inspect.isbuiltin(callback) else inspect.signature(callback).parameters
    if set(arguments) == {"intermediate_result"}:
        return lambda result: callback(intermediate_result=result)
    return lambda result: callback(result.x)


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
    if maxiter is not None and "steps" in options:
        raise ValueError("maxiter and steps are two names of one limit, so give only one")
    calls = {"nfev": 0, "njev": 0}

    def value(point: Array) -> Any:
        calls["nfev"] += 1
        return fun(point, *args)

    def gradient(point: Array) -> Any:
        calls["njev"] += 1
        return jac and jac(point, *args)

    tell = scipy_callback(callback)

    def report(step: Step) -> None:
        tell(OptimizeResult(x=step.x, fun=step.value, nit=step.step))

    options = {"steps": maxiter, "tolerance": tol} | options
    result = minimize(
        value,
        np.ravel(x0).astype(float),
        jac=gradient if jac else None,
        bounds=bounds,
        callback=report if callback else None,
        **options,
    )
    if disp:
        print(result.finding)
    status = {"converged": 0, "step_limit": 1, "stalled": 2, "diverged": 3, "interrupted": 99}[
        result.stop_reason
    ]
    value_found = np.nan if result.value is None else result.value
    return OptimizeResult(
        x=result.x,
        fun=value_found,
        success=status == 0,
        status=status,
        message=result.finding,
        nit=result.steps,
        **calls,
    )
