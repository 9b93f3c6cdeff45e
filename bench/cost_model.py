"""Times every method on a seeded family of jobs, and prints the regret of `auto`.

As a program, it fits the rates in the methods' sources to the times of other seeds. With --write it puts them there.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from driver import BUILD
from job_family import job
from scipy.optimize import least_squares
from timing import heading, one_core, rounded, row

CYCLES_A_SECOND = 3e9
TRAINING_RUNS = 100  # of a circuit with parameters
MAX_DRAWN_QUBITS = 18  # up to here `auto` draws every shot, which the light cones do not
FITTED_SEEDS = range(600)
JUDGED_SEEDS = range(20_000, 20_300)
METHODS = Path(__file__).parent.parent / "src/qnag/methods"

Times = dict[str, Any]  # of one method on one job
Timed = tuple[dict[str, Any], dict[str, Times]]


def time_jobs(seeds: Iterable[int]) -> list[Timed]:
    """It leaves out jobs that would take seconds by any method."""
    jobs = [job(seed) for seed in seeds]
    lines = "".join(json.dumps(each) + "\n" for each in jobs)
    with one_core():
        output = subprocess.check_output([BUILD / "bench/qnag_method_times"], input=lines, text=True)
    timed = zip(jobs, map(json.loads, output.splitlines()), strict=True)
    return [(each, methods) for each, methods in timed if isinstance(methods, dict)]


def whole_job(kind: str, times: Times) -> float:
    return float(times["first"] + (0 if kind in ("value", "counts") else TRAINING_RUNS - 1) * times["again"])


def regrets(timed: list[Timed], seconds: Callable[[str, Times], float]) -> list[tuple[float, str]]:
    """For each job, the time of `auto` over that of the best named method, and what those were."""
    found = []
    for each, methods in timed:
        named = {name: seconds(each["kind"], times) for name, times in methods.items() if name != "auto"}
        if each["kind"] == "estimate" and each["qubits"] <= MAX_DRAWN_QUBITS:
            named.pop("light-cone", None)
        best = min(named, key=named.__getitem__)
        regret = seconds(each["kind"], methods["auto"]) / named[best]
        found.append((regret, f"{each['title']}: {methods['auto']['method']} against {best}"))
    return found


def print_regret(timed: list[Timed]) -> None:
    heading(f"The regret of `auto` on {len(timed)} jobs", "What is timed", "Mean", "Worst", "The worst job")
    trained = [pair for pair in timed if pair[0]["kind"] not in ("value", "counts")]
    for title, found in [
        ("The whole job", regrets(timed, whole_job)),
        ("Compiling and the first call", regrets(timed, lambda _, times: times["first"])),
        ("A later call", regrets(trained, lambda _, times: times["again"])),
    ]:
        worst, which = max(found)
        row(title, rounded(float(np.mean([regret for regret, _ in found]))), rounded(worst), which)


def fit(timed: list[Timed]) -> dict[str, tuple[float, float]]:
    """Each rate's cycles, as they are and as fitted. Errors are relative, since a choice compares ratios."""
    samples = [
        (each["kind"], times) for each, methods in timed for name, times in methods.items() if name != "auto"
    ]
    present = {name: cycles for _, times in samples for name, cycles, _, _ in times["work"]}
    amounts, seconds = [], []
    for kind, times in samples:
        first, again = dict.fromkeys(present, 0.0), dict.fromkeys(present, 0.0)
        for name, _, is_paid_once, amount in times["work"]:
            again[name] = 0 if is_paid_once else amount * times["rows"]
            first[name] = amount if is_paid_once else again[name]
        if kind != "value":
            amounts += [list(first.values())] + ([] if kind == "counts" else [list(again.values())])
            seconds += [times["first"]] + ([] if kind == "counts" else [times["again"]])
    matrix = np.array(amounts) / (CYCLES_A_SECOND * np.array(seconds))[:, None]
    start = np.log(list(present.values()))

    def errors(logs: Any) -> Any:
        # The weak pull to the present rates holds those on which the times say nothing.
        return np.concatenate([np.log(matrix @ np.exp(logs)), 0.1 * (logs - start)])

    fitted = np.exp(least_squares(errors, start, loss="soft_l1").x)
    return {name: (present[name], float(f"{rate:.2g}")) for name, rate in zip(present, fitted, strict=True)}


def write_rates(rates: dict[str, tuple[float, float]]) -> None:
    def refitted(match: re.Match[str]) -> str:
        return f"{match[1]}{rates[match[2]][1]:.10g}" if match[2] in rates else match[0]

    for source in [*METHODS.rglob("*.cc"), *METHODS.rglob("*.h")]:
        text = source.read_text()
        if (changed := re.sub(r'(Rate \w+\{"([^"]+)",\s+)[\d.e+-]+', refitted, text)) != text:
            source.write_text(changed)


def run(quick: bool) -> None:
    print_regret(time_jobs(JUDGED_SEEDS[:60] if quick else JUDGED_SEEDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="change the rates in the sources")
    arguments = parser.parse_args()
    timed = time_jobs(FITTED_SEEDS)
    print_regret(timed)
    rates = fit(timed)
    heading("Cycles for one unit of work", "Work", "Now", "Fitted")
    for name, (present, fitted) in sorted(rates.items()):
        row(name, rounded(present), rounded(fitted))
    if arguments.write:
        write_rates(rates)


if __name__ == "__main__":
    main()
