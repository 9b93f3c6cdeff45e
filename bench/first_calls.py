"""Work that is done once: a new circuit's first call, a million shots, and what surrounds a job's training."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import prism_q
from driver import ALL_THREADS, BUILD
from long_runs import measure
from peers import Lightning
from sampling import correlations
from timing import (
    duration,
    heading,
    least_seconds,
    one_core,
    require_close,
    rounded,
    row,
    timed,
    times_faster,
)
from workloads import Circuit, Energy, chain, ising, regular_graph

import qnag


def random_gates(qubits: int, count: int) -> Energy:
    random, circuit = np.random.default_rng(0), Circuit(qubits)
    for name in random.choice(["rx", "ry", "rz", "h", "cz", "cx"], count).tolist():
        on = random.choice(qubits, 2 if name[0] == "c" else 1, replace=False).tolist()
        (circuit.add_trained if name[0] == "r" else circuit.add)(name, *on)
    return Energy(circuit, ising(qubits))


def built(workload: Energy, builder: Any, angles: list[Any]) -> Any:
    """Both qnag and prism-q name their methods after the gates."""
    for gate in workload.circuit.gates:
        getattr(builder, gate.name)(
            *([] if gate.parameter is None else [angles[gate.parameter]]), *gate.qubits
        )
    return builder


def race(
    title: str,
    ours: Callable[[], Any],
    peers: Mapping[str, Callable[[], Any]],
    summary: Callable[[Any], Any] = np.hstack,
    tolerance: float = 1e-8,
) -> None:
    right = summary(ours())
    for name, peer in peers.items():
        require_close(name, np.abs(summary(peer()) - right).max(), tolerance)
    own = least_seconds(ours)
    seconds, name = min((least_seconds(peer), name) for name, peer in peers.items())
    row(title, duration(own), f"{name}, {duration(seconds)}", times_faster(seconds / own))


def compile_and_call(title: str, workload: Energy) -> None:
    qubits, point, terms = workload.circuit.qubits, workload.point, qnag.Observable(workload.terms)
    fixed = built(workload, qnag.Circuit(qubits), point.tolist())
    trained = built(workload, qnag.Circuit(qubits), [f"t{i}" for i in range(len(point))])
    lightning = Lightning(workload.circuit, [True] * len(point))
    observable = lightning.observable(workload.terms)
    in_prism = built(workload, prism_q.CircuitBuilder(qubits, 0), point.tolist()).build()
    links = prism_q.Parameters.all_rotations(in_prism).links()
    prism_terms = [(weight, list(term.items())) for weight, term in workload.terms]

    def lightning_value() -> float:
        lightning.run(point)
        return lightning.value(observable)

    race(
        f"{title}, a value",
        lambda: qnag.Expectation(fixed, terms).value(),
        {"Lightning": lightning_value},
        np.array,
    )
    race(
        f"{title}, a gradient",
        lambda: qnag.Expectation(trained, terms).value_and_gradient(point),
        {
            "Lightning": lambda: (lightning_value(), lightning.gradient(observable)),
            "prism-q": lambda: prism_q.simulate(in_prism).expectation_gradient(prism_terms, links),
        },
    )


def million_shots() -> None:
    workload = chain(20, 10)
    angles = (workload.point / 4).tolist()  # with larger ones every correlation is near zero
    ours = built(workload, qnag.Circuit(20), angles)
    theirs = built(workload, prism_q.CircuitBuilder(20, 20), angles).measure_all().build()
    peers = {"prism-q": lambda: prism_q.simulate(theirs).seed(1).shots(10**6).shots}
    race("B20x10, a million shots", partial(ours.sample, shots=10**6), peers, correlations, 0.007)


def minimize_beside_its_steps(qubits: int) -> None:
    workload = chain(qubits, 2)
    energy = qnag.Expectation(workload.circuit.qasm(), workload.observable())
    whole = least_seconds(partial(qnag.minimize, energy, workload.point, steps=50))
    plain = least_seconds(
        partial(qnag.minimize, energy.value_and_gradient, workload.point, jac=True, steps=50)
    )
    row(
        f"`minimize`, 50 steps of B{qubits}x2",
        duration(whole),
        f"as a plain function, {duration(plain)}",
        rounded(whole / plain),
    )


def commands(folder: Path, jobs: int, *words: object) -> float:
    """The seconds until all of these equal jobs have ended."""

    def run_all() -> None:
        command = [str(word) for word in (BUILD / "qnag", *words)]
        started = [
            subprocess.Popen(command, cwd=folder, env=ALL_THREADS, stdout=subprocess.DEVNULL)
            for _ in range(jobs)
        ]
        if any(job.wait() for job in started):
            raise SystemExit(f"{' '.join(command)} failed")

    return min(timed(run_all)[1] for _ in range(3))


def peak_memory(folder: Path, *words: object) -> str:
    _, mebibytes, _ = measure(str(folder), BUILD / "qnag", *words)
    return f"{mebibytes:.0f} MiB"


def many_bases(folder: Path) -> None:
    """No two random products on all 16 qubits share a basis. One state takes 1 MiB."""
    letters = np.random.default_rng(0).choice(list("XYZ"), (400, 16))
    (folder / "chain.qasm").write_text(chain(16, 4).circuit.qasm())
    job = (
        "eval",
        "chain.qasm",
        "terms.txt",
        "--at",
        "random",
        "--shots",
        40_000,
        "--method",
        "state-vector",
        "--threads",
        1,
    )
    peaks = []
    for count in (1, 400):
        terms = Energy(Circuit(16), [(1.0, dict(enumerate(each))) for each in letters[:count]])
        (folder / "terms.txt").write_text(terms.observable())
        peaks.append(peak_memory(folder, *job))
    row(
        "`qnag eval`, shots in 400 bases on 16 qubits",
        f"{duration(commands(folder, 1, *job))} and {peaks[1]}",
        f"in one basis, {peaks[0]}",
        "",
    )


def whole_commands(folder: Path) -> None:
    for nodes in (26, 30):
        (folder / "graph.txt").write_text("".join(f"{a} {b}\n" for a, b in regular_graph(nodes)))
        job = ("maxcut", "graph.txt", "--layers", 1, "--threads", 1)
        spent = f"{duration(commands(folder, 1, *job))} and {peak_memory(folder, *job)}"
        row(f"`qnag maxcut`, one layer on {nodes} nodes", spent, "", "")
    many_bases(folder)
    random = np.random.default_rng(0)
    features = random.normal(size=(1500, 30))
    table = np.column_stack([features, (features @ random.normal(size=(30, 8))).argmax(1)])
    np.savetxt(folder / "table.csv", table, "%.5g", ",")
    train = ("train", "table.csv", "--label", "column31")
    alone = commands(folder, 1, *train, "--threads", 1)
    for jobs, title in [(1, "One `qnag train` on all cores"), (2, "Two at once, each on all cores")]:
        seconds = commands(folder, jobs, *train)
        row(title, duration(seconds), f"one alone on one thread, {duration(alone)}", rounded(seconds / alone))


def run(quick: bool) -> None:
    with one_core():
        heading("A new circuit, compiled and called once", "Job", "qnag", "Best peer", "Times")
        compile_and_call("B8x6", chain(8, 6))
        compile_and_call("300 random gates on 10 qubits", random_gates(10, 300))
        compile_and_call("B16x10", chain(16, 10))
        if not quick:
            compile_and_call("100,000 random gates on 10 qubits", random_gates(10, 100_000))
            million_shots()
        heading("Whole jobs", "Job", "Time", "Beside", "Ratio")
        minimize_beside_its_steps(16)
        minimize_beside_its_steps(20)
    with tempfile.TemporaryDirectory() as folder:
        whole_commands(Path(folder))
