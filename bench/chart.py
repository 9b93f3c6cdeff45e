"""Draws the README's chart from the tables in docs/performance/, so that the two always agree."""

from __future__ import annotations

import re
from pathlib import Path

import matplotlib.pyplot as plt
from timing import rounded

DOCS = Path(__file__).parent.parent / "docs"

# For each job: who is best at it, and the page and the first cells of its rows.
JOBS = {
    "Training a classifier": ("JAX, Lightning", "gradients", r"[AD]\d+$|zz-map"),
    "VQE on a spin chain": ("Lightning", "gradients", r"B\d|real16|random16|entangling16|su2"),
    "VQE on a molecule": ("TenCirChem", "gradients", r"(LiH|H2O|H8|H10|N2)\b.*qubits$"),
    "QAOA": ("Lightning", "gradients", r"C20|SK20|LABS20"),
    "100 to 1,000 qubits, shallow": ("monoprop, quimb", "gradients", r"Brick|Ladder|QAOA, . layer"),
    "Under a device's noise": ("Aer, PennyLane", "shots-and-noise", r"A value|A gradient|1,000 shots"),
    "Drawing samples": (
        "Aer, qsim",
        "shots-and-noise",
        r"B24 and|(Sampling|Six resets|Noisy sampling).*Python",
    ),
    "Inside your Qiskit code": (
        "Qiskit, Aer",
        "frameworks",
        r"(?i).*(qiskit|gate`|ansatz`|initialize|kernel`|qnn`)",
    ),
    "Inside your PennyLane code": (
        "PennyLane",
        "frameworks",
        r"(?i)(?!.*(qiskit|gate`|ansatz`|initialize|kernel`|qnn`))",
    ),
}


def ratios(page: str, rows: str) -> list[float]:
    table = re.findall(
        r"^\| (.+?) \|.*\*\*([\d.,]+)\*\*", (DOCS / f"performance/{page}.md").read_text(), re.M
    )
    return [float(ratio.replace(",", "")) for task, ratio in table if re.match(rows, task)]


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "qnag", "font.size": 10})
    figure, axes = plt.subplots(figsize=(8.4, 3.7), layout="constrained")
    found = {f"{job} ({peers})": ratios(page, rows) for job, (peers, page, rows) in JOBS.items()}
    for job, each in sorted(found.items(), key=lambda item: min(item[1])):
        axes.barh(job, max(each) - 1, left=1, color="#cddcf5")
        axes.barh(job, min(each) - 1, left=1, color="#2563c9")
        axes.annotate(
            f"{rounded(min(each))}×",
            (min(each), job),
            (4, 0),
            textcoords="offset points",
            va="center",
            weight="bold",
        )
    axes.set(
        xscale="log",
        xlim=(1, 1000),
        xlabel="times faster. Dark is the lowest of the job's benchmarks; pale, the highest",
    )
    axes.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000+"])
    figure.suptitle("qnag beside the best other tool for each job, on one core", weight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images/speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
