"""Runs the benchmarks, and prints their tables in Markdown."""

from __future__ import annotations

import argparse
import importlib.metadata
import os

# Before any peer is imported: each gets one core, as qnag does.
os.environ |= {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "QULACS_NUM_THREADS": "1",
    "RAYON_NUM_THREADS": "1",
}
PARTS = [
    "gradients",
    "molecules",
    "wide",
    "scaling",
    "accuracy",
    "jobs",
    "first-calls",
    "job-shares",
    "cost-model",
    "python",
    "pennylane",
    "qiskit",
    "sampling",
    "noise",
    "everyday",
    "long-runs",
    "scoreboard",
]
SLOW_WORKLOADS = ("A12", "B24", "B20x20", "SK20", "LABS20", "zz-map8")
PEERS = [
    "pennylane",
    "pennylane-lightning",
    "qulacs",
    "jax",
    "torch",
    "qiskit",
    "qiskit-aer",
    "qiskit-machine-learning",
    "qiskit-nature",
    "qsimcirq",
    "tencirchem-ng",
    "ffsim",
    "monoprop",
    "quimb",
    "prism-q",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="leave out the slowest cases")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    parts, quick = arguments.parts or PARTS, arguments.quick
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in PEERS))

    # The scoreboard forks, so it goes before the peers start their threads.
    for part in sorted(parts, key=lambda name: name != "scoreboard"):
        if part == "gradients":
            import gradients
            from workloads import WORKLOADS

            gradients.against_peers(
                [name for name in WORKLOADS if not (quick and name in SLOW_WORKLOADS)], quick
            )
        else:
            module, function = {
                "scaling": ("gradients", "scaling"),
                "molecules": ("molecules", "run"),
                "wide": ("wide", "run"),
                "accuracy": ("accuracy", "run"),
                "jobs": ("frameworks", "whole_jobs"),
                "first-calls": ("first_calls", "run"),
                "job-shares": ("job_shares", "run"),
                "cost-model": ("cost_model", "run"),
                "python": ("frameworks", "one_changed_line"),
                "pennylane": ("one_line_pennylane", "run"),
                "qiskit": ("one_line_qiskit", "run"),
                "sampling": ("sampling", "run"),
                "noise": ("device_noise", "run"),
                "everyday": ("everyday", "run"),
                "long-runs": ("long_runs", "run"),
                "scoreboard": ("scoreboard", "run"),
            }[part]
            getattr(importlib.import_module(module), function)(quick)


if __name__ == "__main__":
    main()
