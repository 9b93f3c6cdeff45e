"""Draws the README's chart from the tables in docs/performance/, so that the two always agree."""

from __future__ import annotations

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"

# For each job: its peers, a section of the docs, and how its rows begin there.
CIRCUITS = "gradients#Classifiers"
JOBS = {
    "Training a classifier": ("JAX, Lightning", CIRCUITS, r"[AD]\d|zz-map"),
    "VQE on a spin chain": ("Lightning", CIRCUITS, r"B\d|real16|random16|entangling16|su2"),
    "QAOA": ("Lightning", CIRCUITS, r"C20|SK20|LABS20"),
    "VQE on a molecule": ("TenCirChem, ffsim", "gradients#Molecules", r""),
    "100 to 1,000 qubits, shallow": ("monoprop, quimb", "gradients#Wide", r""),
    "Under a device's noise": ("Aer, PennyLane", "shots-and-noise#Under", r""),
    "Samples and shots": ("Aer, Lightning, qsim", "shots-and-noise#Without", r"(?!.*command)"),
    "Inside your Qiskit code": ("Qiskit, Aer", "frameworks#Qiskit", r""),
    "Inside your PennyLane code": ("Lightning, PennyLane", "frameworks#PennyLane", r""),
}


def ratios(place: str, rows: str) -> list[float]:
    page, title = place.split("#")
    sections = (DOCS / f"performance/{page}.md").read_text().split("\n## ")
    (section,) = (each for each in sections if each.startswith(title))
    table = re.findall(r"^\| (.+?) \|.*\*\*([\d.,]+)\*\*", section, re.M)
    return [float(ratio.replace(",", "")) for task, ratio in table if re.match(rows, task)]


def main() -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "qnag", "font.size": 10})
    figure, axes = plt.subplots(figsize=(8.4, 3.7), layout="constrained")
    found = {f"{job} ({peers})": ratios(place, rows) for job, (peers, place, rows) in JOBS.items()}
    for job, each in sorted(found.items(), key=lambda item: min(item[1])):
        axes.barh(job, max(each) - 1, left=1, color="#cddcf5")
        axes.barh(job, min(each) - 1, left=1, color="#2563c9")
        axes.annotate(
            f"{min(each):.2g}×",
            (min(each), job),
            (4, 0),
            textcoords="offset points",
            va="center",
            weight="bold",
        )
    axes.set(
        xscale="log",
        xlim=(1, 1000),
        xlabel="times faster than the best tool: lowest (dark), highest (pale)",
    )
    axes.set_xticks([1, 10, 100, 1000], ["1", "10", "100", "1,000+"])
    figure.suptitle("qnag on the benchmarked circuits, once compiled, on one core", weight="bold")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images/speed.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
