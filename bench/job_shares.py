"""For every command and Python job, on a small and a large input: the share of its time that is not its main work."""

from __future__ import annotations

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from driver import BUILD
from timing import duration, heading, least_seconds, one_core, row
from workloads import EXAMPLES, chain, regular_graph

import qnag


def write_inputs(folder: Path) -> None:
    random = np.random.default_rng(0)
    features = random.normal(size=(30_000, 20))
    labels = features[:, 0] * features[:, 1] + features[:, 2] > 0
    header = ",".join([*(f"x{i}" for i in range(20)), "label"])
    np.savetxt(
        folder / "large.csv", np.column_stack([features, labels]), "%.6g", ",", header=header, comments=""
    )
    (folder / "graph.txt").write_text("".join(f"{a} {b}\n" for a, b in regular_graph(1000)))
    deep = chain(16, 10)
    (folder / "deep.qasm").write_text(deep.circuit.qasm())
    (folder / "deep.txt").write_text(deep.observable())


def long_formula() -> str:
    return " + ".join(f"100*(x{i + 1} - x{i}^2)^2 + (1 - x{i})^2" for i in range(200))


def print_share(title: str, whole: Callable[[], object], without_work: Callable[[], object]) -> None:
    seconds, rest = least_seconds(whole), least_seconds(without_work)
    row(title, duration(seconds), duration(rest), f"{min(1, rest / seconds):.0%}")


def commands(folder: Path) -> None:
    def command(*words: object) -> Callable[[], Any]:
        return partial(
            subprocess.check_output, [BUILD / "qnag", *map(str, words)], cwd=folder, stderr=subprocess.DEVNULL
        )

    h2, deep = (EXAMPLES / "h2.qasm", EXAMPLES / "h2.txt"), ("deep.qasm", "deep.txt")
    trainings: dict[str, tuple[object, ...]] = {
        "`train`, Iris": ("train", EXAMPLES / "iris.csv"),
        "`train`, 30,000 rows": ("train", "large.csv"),
        "`minimize`, H2": ("minimize", *h2),
        "`minimize`, N2": ("minimize", EXAMPLES / "n2.fcidump"),
        "`minimize`, B16x10, 200 steps": ("minimize", *deep, "--steps", 200),
        "`maxcut`, 10 nodes": ("maxcut", EXAMPLES / "petersen.txt"),
        "`maxcut`, 1,000 nodes": ("maxcut", "graph.txt"),
        "`descend`, 2 variables": ("descend", "rosenbrock"),
        "`descend`, 201 variables": ("descend", long_formula()),
    }
    heading("Commands that train", "Job", "Time", "With no steps", "Share")
    for title, words in trainings.items():
        unlimited = words[: words.index("--steps")] if "--steps" in words else words
        print_share(title, command(*words), command(*unlimited, "--steps", 0))

    small, large = (
        json.loads(command("train", table, "--json")())["out"]
        for table in (EXAMPLES / "iris.csv", "large.csv")
    )
    others: dict[str, tuple[object, ...]] = {
        "`predict`, Iris": ("predict", small, EXAMPLES / "iris.csv"),
        "`predict`, 30,000 rows": ("predict", large, "large.csv"),
        "`eval`, H2": ("eval", *h2, "--at", "random", "--gradient"),
        "`eval`, B16x10": ("eval", *deep, "--at", "random", "--gradient"),
        "`sample`, H2": ("sample", h2[0], "--at", "random"),
        "`sample`, B16x10, 100,000 shots": ("sample", deep[0], "--at", "random", "--shots", 100_000),
        "`export`, the Iris model": ("export", small),
        "`export`, the large model": ("export", large),
        "`resume`, the finished Iris run": ("resume", small),
        "`resume`, the finished large run": ("resume", large),
    }
    heading("Commands that do not train", "Job", "Time", "`qnag --version`", "Share")
    for title, words in others.items():
        print_share(title, command(*words), command("--version"))


def python_jobs(folder: Path) -> None:
    def minimize(circuit: Path, observable: Path, **options: Any) -> None:
        qnag.minimize(qnag.Expectation(circuit, observable.read_text()), **options)

    def molecule(**options: Any) -> None:
        qnag.minimize(qnag.Molecule.from_fcidump(EXAMPLES / "n2.fcidump"), **options)

    jobs: dict[str, Callable[..., object]] = {
        "`train`, Iris": partial(qnag.train, EXAMPLES / "iris.csv"),
        "`train`, 30,000 rows": partial(qnag.train, folder / "large.csv"),
        "`minimize`, H2": partial(minimize, EXAMPLES / "h2.qasm", EXAMPLES / "h2.txt"),
        "`minimize`, N2": molecule,
        "`minimize`, B16x10, 200 steps": partial(
            minimize, folder / "deep.qasm", folder / "deep.txt", steps=200
        ),
        "`maxcut`, 10 nodes": partial(qnag.maxcut, EXAMPLES / "petersen.txt"),
        "`maxcut`, 1,000 nodes": partial(qnag.maxcut, folder / "graph.txt"),
        "`descend`, 2 variables": partial(qnag.descend, "rosenbrock"),
        "`descend`, 201 variables": partial(qnag.descend, long_formula()),
    }
    heading("Python's jobs, with reading and compiling", "Job", "Time", "With no steps", "Share")
    for title, job in jobs.items():
        print_share(title, job, partial(job, steps=0))


def run(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as name, one_core(), contextlib.chdir(name):
        write_inputs(Path(name))
        commands(Path(name))
        python_jobs(Path(name))
