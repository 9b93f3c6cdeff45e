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
from score_problems import LOOSE, SHOTS, TIGHT, Problem, problems
from timing import duration, heading, row
from workloads import Array

import qnag

MAX_STEPS = 2000
MAX_SHOTS = 2e7
SCIPY_METHODS = ("L-BFGS-B", "BFGS", "SLSQP")
MAX_FOR_COBYLA = 12  # parameters; beyond them its own steps take minutes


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


def with_qnag(
    problem: Problem, target: str, options: dict[str, Any], count: str, seed: int, limit: float
) -> float:
    level = problem.targets[target]
    found = problem.minimize(
        seed, callback=lambda step: step.value <= level, steps=int(min(limit, MAX_STEPS)), **options
    )
    if found.stop_reason == "diverged":
        return np.nan
    return getattr(found, count) if found.value <= level else np.inf


def with_scipy(problem: Problem, target: str, method: str, seed: int, limit: float) -> float:
    """Each call counts as one evaluation, though COBYLA's have no gradient."""
    calls, has_gradient = 0, method != "COBYLA"

    def counted(point: Array) -> Any:
        nonlocal calls
        calls += 1
        value, gradient = problem.value_and_gradient(point)
        if value <= problem.targets[target] or calls > MAX_STEPS:
            raise StopIteration
        return (value, gradient) if has_gradient else value

    try:
        scipy.optimize.minimize(
            counted,
            problem.start(seed),
            jac=has_gradient or None,
            method=method,
            tol=1e-14,
            options={"maxiter": MAX_STEPS},
        )
    except StopIteration:
        return calls if calls <= MAX_STEPS else np.inf
    return np.inf


def with_natural_gradient(problem: Problem, rate: float, seed: int, limit: float) -> float:
    assert isinstance(problem.objective, qnag.Expectation)
    point = problem.start(seed)
    for step in range(int(min(limit, 500))):
        value, gradient = problem.value_and_gradient(point)
        if value <= problem.targets[LOOSE]:
            return step
        point -= rate * np.linalg.solve(
            problem.objective.metric(point) + 1e-3 * np.eye(problem.size), gradient
        )
    return np.inf


class Settling:
    """Whether the exact value at an optimizer's point has met the target ten steps running, which luck cannot do.

    The point of one that does not average is averaged as `auto-nag` averages its own.
    """

    def __init__(self, problem: Problem, averages: bool) -> None:
        assert isinstance(problem.objective, qnag.Expectation)
        self.exact, self.target, self.averages = problem.objective, problem.targets[SHOTS], averages
        self.point, self.running = np.zeros(problem.size), 0

    def __call__(self, step: qnag.Step) -> bool:
        self.point += (step.x - self.point) * (9 / (step.step + 8) if self.averages else 1)
        self.running = self.running + 1 if self.exact.value(self.point) <= self.target else 0
        return self.running == 10


def with_shots(problem: Problem, options: dict[str, Any], seed: int, limit: float) -> float:
    settling = Settling(problem, averages="optimizer" in options)
    budget = max(min(limit, MAX_SHOTS), 1e6 if "optimizer" in options and options["shots"] > 100 else 1e5)
    found = problem.minimize(seed, callback=settling, steps=MAX_STEPS, shot_budget=budget, **options)
    return found.total_shots if settling.running == 10 else np.inf


def with_adam_on_whole_shifts(problem: Problem, shots: int, rate: float, seed: int, limit: float) -> float:
    """The frequencies are those of `auto-nag`, which for these circuits follow from the gates' weights."""
    assert isinstance(problem.objective, qnag.Expectation)
    sampled = qnag.Expectation(
        problem.objective.circuit, problem.objective.observable, shots=shots, seed=seed
    )
    frequencies, is_sinusoid = map(np.array, zip(*sampled.circuit._core.variations(), strict=True))
    settling, point = Settling(problem, averages=True), problem.start(seed)
    mean, square = np.zeros((2, problem.size))
    for step in range(1, 1 + int(min(MAX_STEPS, min(limit, MAX_SHOTS) / shots / 2 / problem.size))):
        phases = np.pi / 2 / np.where(is_sinusoid, 1, (1 + step / 200) ** 0.25)
        shifts = np.diag(phases / frequencies)
        slopes = (sampled.value(point + shifts) - sampled.value(point - shifts)) / np.sin(phases)
        mean, square = 0.9 * mean + 0.1 * slopes, 0.999 * square + 0.001 * slopes**2
        point -= rate / frequencies * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-12)
        if settling(qnag.Step(step, point, np.nan)):
            return 2 * problem.size * shots * step
    return np.inf


def play_exact(problem: Problem, seeds: int, quick: bool) -> dict[str, Score]:
    scores = {}

    for target in (LOOSE, TIGHT):
        exact = partial(partial, with_qnag, problem, target)
        for name in ("auto-nag", "lbfgs"):
            scores[f"{name} {target}"] = score(exact({"optimizer": name}, "evaluations"), seeds)
        for method in SCIPY_METHODS:
            scores[f"{method} {target}"] = score(partial(with_scipy, problem, target, method), seeds)
    exact = partial(partial, with_qnag, problem, LOOSE)
    for name in ("adam", "nag"):
        rates = (0.1, 0.03, 0.3, 0.01)
        scores[name] = tuned((exact({"optimizer": name, "lr": rate}, "evaluations") for rate in rates), seeds)
    if problem.size <= MAX_FOR_COBYLA and not quick:
        scores["COBYLA"] = score(partial(with_scipy, problem, LOOSE, "COBYLA"), seeds)
    if problem.kind == "chain" and not (quick and problem.size > 60):
        scores["natural-nag"] = score(exact({"optimizer": "natural-nag"}, "steps"), seeds)
        scores["natural"] = tuned(
            (partial(with_natural_gradient, problem, rate) for rate in (0.07, 0.1, 0.05, 0.03, 0.01)), seeds
        )
    return scores


def play_shots(problem: Problem, seeds: int) -> dict[str, Score]:
    grid = list(itertools.product((10, 100, 1000), (0.03, 0.1, 0.01)))
    return {
        "shots": score(partial(with_shots, problem, {"shots": "auto"}), seeds),
        "adam shots": tuned(
            (partial(with_shots, problem, {"optimizer": "adam", "shots": n, "lr": rate}) for n, rate in grid),
            seeds,
        ),
        "adam whole": tuned(
            (partial(with_adam_on_whole_shifts, problem, n, rate) for n, rate in grid[:6]), seeds
        ),
    }


def play(seeds: int, quick: bool, index: int) -> dict[str, Any]:
    qnag.set_threads(1)
    problem = PROBLEMS[index]
    has_shots = SHOTS in problem.targets and not (quick and problem.size > 6)
    scores = play_exact(problem, seeds, quick) | (play_shots(problem, seeds) if has_shots else {})
    return {"name": problem.name + " *" * problem.was_tuned_on, **scores}


def table(
    title: str, columns: dict[str, str], results: list[dict[str, Any]], budget: float = MAX_STEPS
) -> None:
    """In the mean, a problem that an optimizer misses counts at the budget."""
    ours, *others = columns
    results = [scores for scores in results if ours in scores]
    heading(title, "", *columns.values(), f"Time of {columns[ours]}")
    for scores in results:
        row(scores["name"], *(scores.get(key, "") for key in columns), duration(scores[ours].seconds))

    def mean_ratio(key: str) -> float:
        pairs = [(scores[key].cost, scores[ours].cost) for scores in results if key in scores]
        return float(np.exp(-np.diff(np.log(np.minimum(pairs, budget))).mean()))

    row("Geometric mean, relative", 1, *(f"**{mean_ratio(key):.2f}**" for key in others), "")


PROBLEMS: list[Problem] = []  # shared with the workers by forking


def run(quick: bool) -> None:
    PROBLEMS[:] = problems()
    seeds = 3 if quick else 15
    with ProcessPoolExecutor(len(ALL_CORES), get_context("fork")) as pool:
        results = list(pool.map(partial(play, seeds, quick), range(len(PROBLEMS))))
    for target in (LOOSE, TIGHT):
        names = {f"auto-nag {target}": "`auto-nag`", f"lbfgs {target}": "`lbfgs`"}
        names |= {f"{method} {target}": method for method in SCIPY_METHODS}
        if target == LOOSE:
            names |= {"adam": "tuned Adam", "nag": "tuned NAG"} | ({} if quick else {"COBYLA": "COBYLA"})
        table(
            f"Evaluations to the {target} target: median of {seeds} seeds (share that reach it)",
            names,
            results,
        )
    print(f"\n`auto-nag` diverged in {sum(scores[f'auto-nag {TIGHT}'].diverged for scores in results)} runs.")
    table(
        "Steps with the metric",
        {"natural-nag": "`natural-nag`", "natural": "tuned natural gradient"},
        results,
    )
    names = {"shots": "`auto-nag`", "adam shots": "tuned Adam", "adam whole": "tuned Adam on whole shifts"}
    table("Shots to the target", names, results, MAX_SHOTS)
