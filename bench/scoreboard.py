"""What each optimizer spends to reach a target. A tuned one gets the best of a grid, chosen on the same seeds."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
import scipy.optimize
from driver import ALL_CORES
from score_problems import Problem, problems
from timing import duration, heading, row
from workloads import Array

import qnag

MOST_STEPS = 2000
MOST_SHOTS = 2e7


class Score(NamedTuple):
    cost: float  # the median; infinite if most seeds failed
    seconds: float
    success: float
    diverged: int = 0

    def __str__(self) -> str:
        cost = "-" if np.isinf(self.cost) else f"{self.cost:.0f}" if self.cost < 1e4 else f"{self.cost:.1e}"
        return f"{cost} ({self.success:.0%})"


def score(attempt: Callable[[int, float], float], seeds: int, to_beat: float = np.inf) -> Score:
    """`attempt(seed, limit)` gives the cost, infinity for a miss, or NaN for a divergence. A hopeless setting ends early."""
    costs, seconds = [], []
    for seed in range(seeds):
        began = time.perf_counter()
        costs.append(attempt(seed, 2 * to_beat))
        seconds.append(time.perf_counter() - began)
        if np.isfinite(to_beat) and sum(not cost <= to_beat for cost in costs) > seeds / 2:
            return Score(np.inf, np.inf, 0)
    median = np.median(np.nan_to_num(costs, nan=np.inf, posinf=np.inf))
    return Score(
        float(median), float(np.median(seconds)), float(np.isfinite(costs).mean()), int(np.isnan(costs).sum())
    )


def tuned(attempts: Iterable[Callable[[int, float], float]], seeds: int) -> Score:
    best = Score(np.inf, np.inf, 0)
    for attempt in attempts:
        best = min(best, score(attempt, seeds, best.cost), key=lambda each: (each.cost, -each.success))
    return best


def with_qnag(problem: Problem, options: dict[str, Any], count: str, seed: int, limit: float) -> float:
    steps = int(min(limit, MOST_STEPS))
    found = problem.minimize(seed, callback=lambda step: step.value <= problem.target, steps=steps, **options)
    return (
        np.nan
        if found.stop_reason == "diverged"
        else getattr(found, count)
        if found.value <= problem.target
        else np.inf
    )


def with_scipy(problem: Problem, seed: int, limit: float) -> float:
    values: list[float] = []

    def counted(point: Array) -> tuple[float, Array]:
        value, gradient = problem.value_and_gradient(point)
        values.append(value)
        if value <= problem.target:
            raise StopIteration
        return value, gradient

    try:
        scipy.optimize.minimize(
            counted, problem.start(seed), jac=True, method="L-BFGS-B", options={"maxiter": MOST_STEPS}
        )
    except StopIteration:
        return len(values)
    return np.inf


def with_natural_gradient(problem: Problem, rate: float, seed: int, limit: float) -> float:
    assert isinstance(problem.objective, qnag.Expectation)
    point = problem.start(seed)
    for step in range(int(min(limit, 500))):
        value, gradient = problem.value_and_gradient(point)
        if value <= problem.target:
            return step
        point -= rate * np.linalg.solve(
            problem.objective.metric(point) + 1e-3 * np.eye(problem.size), gradient
        )
    return np.inf


def with_shots(problem: Problem, options: dict[str, Any], seed: int, limit: float) -> float:
    """Shots until the exact value at the optimizer's point has met the target ten steps running, which luck cannot do."""
    assert isinstance(problem.objective, qnag.Expectation) and problem.shots_target is not None
    exact, target, running = problem.objective, problem.shots_target, 0

    def has_settled(step: qnag.Step) -> bool:
        nonlocal running
        running = running + 1 if exact.value(step.x) <= target else 0
        return running == 10

    found = problem.minimize(
        seed, callback=has_settled, steps=MOST_STEPS, shot_budget=max(min(limit, MOST_SHOTS), 1e6), **options
    )
    return found.total_shots if running == 10 else np.inf


def play(seeds: int, quick: bool, index: int) -> dict[str, Any]:
    qnag.set_threads(1)
    problem = PROBLEMS[index]
    exact = partial(partial, with_qnag, problem)
    scores: dict[str, Any] = {"name": problem.name}
    for name in ("auto-nag", "lbfgs"):
        scores[name] = score(exact({"optimizer": name}, "evaluations"), seeds)
    scores["L-BFGS-B"] = score(partial(with_scipy, problem), seeds)
    for name in ("adam", "nag"):
        scores[name] = tuned(
            (exact({"optimizer": name, "lr": rate}, "evaluations") for rate in (0.1, 0.03, 0.3, 0.01)), seeds
        )
    if problem.is_chain and not (quick and problem.size > 60):
        scores["natural-nag"] = score(exact({"optimizer": "natural-nag"}, "steps"), seeds)
        scores["natural"] = tuned(
            (partial(with_natural_gradient, problem, rate) for rate in (0.07, 0.1, 0.05, 0.03, 0.01)), seeds
        )
    if problem.shots_target is not None and not (quick and problem.size != 3):
        seeds = 3 if problem.name == "H4" else seeds  # each of its runs takes ten seconds
        scores["shots"] = score(partial(with_shots, problem, {"shots": "auto"}), seeds)
        grid = itertools.product((100, 10, 1000), (0.03, 0.01, 0.1))
        scores["adam shots"] = tuned(
            (partial(with_shots, problem, {"optimizer": "adam", "shots": n, "lr": rate}) for n, rate in grid),
            seeds,
        )
        scores["spsa"] = score(partial(with_shots, problem, {"optimizer": "spsa", "shots": 100}), seeds)
    return scores


def table(
    title: str, columns: dict[str, str], results: list[dict[str, Any]], budget: float = MOST_STEPS
) -> None:
    """In the mean, a problem that an optimizer misses counts at the budget."""
    ours, *others = columns
    results = [scores for scores in results if ours in scores]
    heading(title, "", *columns.values(), f"Time of {columns[ours]}", f"Time of {columns[others[0]]}")
    for scores in results:
        row(
            scores["name"],
            *(scores[key] for key in columns),
            *(duration(scores[key].seconds) for key in (ours, others[0])),
        )
    costs = np.log([[min(scores[key].cost, budget) for key in columns] for scores in results])
    means = np.exp((costs[:, 1:] - costs[:, :1]).mean(0))
    row("Geometric mean, relative", 1, *(f"**{mean:.2f}**" for mean in means), "", "")


PROBLEMS: list[Problem] = []  # shared with the workers by forking


def run(quick: bool) -> None:
    PROBLEMS[:] = problems()
    seeds = 3 if quick else 20
    with ProcessPoolExecutor(len(ALL_CORES), get_context("fork")) as pool:
        results = list(pool.map(partial(play, seeds, quick), range(len(PROBLEMS))))
    names = {
        "auto-nag": "`auto-nag`",
        "adam": "tuned Adam",
        "nag": "tuned NAG",
        "L-BFGS-B": "SciPy L-BFGS-B",
        "lbfgs": "`lbfgs`",
    }
    table(f"Evaluations to the target: median of {seeds} seeds (share that reach it)", names, results)
    print(f"\n`auto-nag` diverged in {sum(scores['auto-nag'].diverged for scores in results)} runs.")
    table(
        "Steps to the target with the metric",
        {"natural-nag": "`natural-nag`", "natural": "tuned natural gradient"},
        results,
    )
    table(
        "Shots to the target",
        {"shots": "`auto-nag`", "adam shots": "tuned Adam", "spsa": "`spsa`"},
        results,
        MOST_SHOTS,
    )
