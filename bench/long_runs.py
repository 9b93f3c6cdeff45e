"""Large tables and files, the cost of checkpoints, and ranks."""

from __future__ import annotations

import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from driver import ALL_THREADS, BUILD
from timing import duration, heading, row
from workloads import EXAMPLES

QNAG = BUILD / "qnag"


def measure(folder: str, *command: Any) -> tuple[float, float, dict[str, Any]]:
    """A whole process: its seconds, its peak memory in MiB, and its result."""
    began = time.perf_counter()
    timed = ["/usr/bin/time", "--format=%M", *map(str, command), "--json"]
    done = subprocess.run(timed, cwd=folder, env=ALL_THREADS, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, float(done.stderr.split()[-1]) / 1024, json.loads(done.stdout)


def large_inputs(folder: str, quick: bool) -> None:
    heading("Large inputs", "Job", "Time", "Peak memory", "Accuracy (baseline)")
    for rows in [10_000, 100_000] + [1_000_000] * (not quick):
        x = np.random.default_rng(0).normal(size=(rows, 20))
        labels = x[:, :10].sum(1) / 3 + x[:, 10] * x[:, 11] > 0
        header = ",".join([f"x{i}" for i in range(20)] + ["y"])
        np.savetxt(f"{folder}/t.csv", np.column_stack([x, labels]), "%.17g", ",", header=header, comments="")
        seconds, memory, found = measure(folder, QNAG, "train", "t.csv")
        row(
            f"`train`, {rows:,} rows of 20 columns",
            duration(seconds),
            f"{memory:.0f} MiB",
            f"{found['test_accuracy']:.1%} ({found['baseline_accuracy']:.1%})",
        )
    gates = "".join(f"rx({i / 1e6}) q[{i % 5}];\ncx q[{i % 5}], q[{(i + 1) % 5}];\n" for i in range(500_000))
    Path(folder, "c.qasm").write_text("qubit[5] q;\n" + gates)
    seconds, memory, _ = measure(folder, QNAG, "sample", "c.qasm")
    row("`sample`, a million gates on 5 qubits", duration(seconds), f"{memory:.0f} MiB", "")


def run(quick: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        large_inputs(folder, quick)
        if quick:
            return
        heading("Checkpoints and ranks", "Change", "Before", "After", "Ratio of the times")
        job = [
            QNAG,
            "train",
            EXAMPLES / "breast_cancer.csv",
            "--qubits",
            12,
            "--method",
            "state-vector",  # its light cones would be too quick to show the ranks
            "--penalty",
            1,
            "--threads",
            1,
            "--steps",
            300,
            "--tolerance",
            0,
        ]
        runs = {
            "none": [*job, "--checkpoint-every", 1e9],
            "default": job,
            "always": [*job, "--checkpoint-every", 0],
            "ranks": ["mpirun", "--allow-run-as-root", "-n", 2, *job],
        }
        rounds = [{name: measure(folder, *command)[0] for name, command in runs.items()} for _ in range(2)]
        least = {name: min(times[name] for times in rounds) for name in runs}
        for change, before, after in [
            ("From default checkpoints to none", "default", "none"),
            ("From a checkpoint after every step to none", "always", "none"),
            ("From one rank to two", "default", "ranks"),
        ]:
            row(
                change, duration(least[before]), duration(least[after]), f"{least[before] / least[after]:.3f}"
            )
