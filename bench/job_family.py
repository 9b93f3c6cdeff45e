"""Seeded jobs of many shapes, sizes and kinds, among which every method is sometimes the quickest."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from workloads import Circuit, Energy, Gate, Term

Random = np.random.Generator
Pairs = list[tuple[int, int]]


def pick(random: Random, *choices: Any) -> Any:
    return choices[random.integers(len(choices))]


def coupled_pairs(random: Random, qubits: int) -> Pairs:
    line = [(q, q + 1) for q in range(qubits - 1)]
    width = round(qubits**0.5)
    grid = [(a, b) for a, b in line if b % width] + [(q, q + width) for q in range(qubits - width)]
    order = random.permutation(qubits).tolist()
    chords = [(a, b) for a, b in zip(order[::2], order[1::2], strict=False) if abs(a - b) > 1]
    pairs: Pairs = pick(random, line, line[::2] + line[1::2], [*line, (qubits - 1, 0)], grid, line + chords)
    return pairs


def spin_terms(random: Random, qubits: int, pairs: Pairs) -> list[Term]:
    def bonds(letters: str, on: Pairs) -> list[Term]:
        return [(random.normal(), dict.fromkeys(pair, letter)) for pair in on for letter in letters]

    fields: list[Term] = [(random.normal(), {q: "X"}) for q in range(qubits)]
    scattered: list[Term] = [
        (random.normal(), {q: pick(random, *"XYZ") for q in random.choice(qubits, 3, replace=False).tolist()})
        for _ in range(5 * qubits)
    ]
    terms: list[Term] = pick(
        random, bonds("Z", pairs) + fields, bonds("XYZ", pairs), bonds("Z", pairs), scattered
    )
    return terms


def layers(random: Random, qubits: int) -> Energy:
    circuit, pairs = Circuit(qubits), coupled_pairs(random, qubits)
    rotations = pick(random, ["ry"], ["ry", "rz"], ["rx", "rz"])
    coupling = pick(random, "cx", "cz", "rzz")
    for _ in range(pick(random, 1, 1, 2, 2, 3, 4, 6, 10)):
        for name, q in itertools.product(rotations, range(qubits)):
            circuit.add_trained(name, q)
        for pair in pairs:
            (circuit.add_trained if coupling == "rzz" else circuit.add)(coupling, *pair)
    for q in range(qubits):
        circuit.add_trained("ry", q)
    return Energy(circuit, spin_terms(random, qubits, pairs))


def qaoa(random: Random, qubits: int) -> Energy:
    pairs, depth = coupled_pairs(random, qubits), pick(random, 1, 1, 2, 3, 5)
    circuit = Circuit(qubits, [Gate("h", (q,)) for q in range(qubits)], 2 * depth)
    weights = pick(random, np.ones(len(pairs)), random.normal(size=len(pairs))).tolist()
    for layer in range(depth):
        circuit.gates += [Gate("rzz", pair, 2 * layer, w) for pair, w in zip(pairs, weights, strict=True)]
        circuit.gates += [Gate("rx", (q,), 2 * layer + 1, 2.0) for q in range(qubits)]
    return Energy(circuit, [(w, dict.fromkeys(pair, "Z")) for pair, w in zip(pairs, weights, strict=True)])


def random_gates(random: Random, qubits: int) -> Energy:
    circuit = Circuit(qubits)
    for q in range(qubits):
        circuit.add_trained("ry", q)
    for name in random.choice(["rx", "ry", "rz", "h", "cz", "cx"], qubits * pick(random, 2, 5, 20)).tolist():
        on = random.choice(qubits, 2 if name[0] == "c" else 1, replace=False).tolist()
        (circuit.add_trained if name[0] == "r" else circuit.add)(name, *on)
    return Energy(circuit, spin_terms(random, qubits, coupled_pairs(random, qubits)))


def excitations(random: Random, qubits: int) -> Energy:
    """They keep the electrons of each spin, or of both together. The terms move one electron or two."""
    half = qubits // 2
    filled = pick(random, 1, max(1, half // 3), half // 2)
    circuit = Circuit(qubits, [Gate("x", (spin + q,)) for spin in (0, half) for q in range(filled)])
    keeps_spin = random.random() < 0.75

    def move() -> tuple[int, ...]:
        a, b = random.choice(half, 2, replace=False).tolist()
        c, d = (half + random.choice(half, 2, replace=False)).tolist()
        on: tuple[int, ...] = pick(random, (a, b), (c, d) if keeps_spin else (a, d), (a, c, b, d))
        return on

    for _ in range(qubits * pick(random, 1, 2, 5)):
        on = move()
        circuit.add_trained("single" if len(on) == 2 else "double", *on)
    moves = [move() for _ in range(qubits * pick(random, 1, 4, 12))]
    return Energy(circuit, [(random.normal(), dict.fromkeys(on, letter)) for on in moves for letter in "XYZ"])


SHAPES: list[Callable[[Random, int], Energy]] = [layers, layers, layers, qaoa, random_gates, excitations]
KINDS = ["gradient", "gradient", "gradient", "value", "batch", "counts", "counts", "estimate"]


def job(seed: int) -> dict[str, Any]:
    """As `method_times.cc` reads it."""
    random = np.random.default_rng(seed)
    kind, shape = pick(random, *KINDS), pick(random, *SHAPES)
    is_noisy = kind != "batch" and shape is not excitations and random.random() < 0.2
    qubits = int(random.integers(4, 12 if is_noisy else 15 if kind == "batch" else 23))
    workload = shape(random, qubits)
    rate = pick(random, 1e-4, 1e-3, 1e-2)
    return {
        "title": f"{'noisy ' if is_noisy else ''}{kind} of {shape.__name__} on {qubits} qubits, seed {seed}",
        "kind": kind,
        "qubits": qubits,
        "qasm": workload.circuit.qasm(),
        "observable": workload.observable(),
        "point": workload.point.tolist(),
        "noise": f"depolarizing={rate},depolarizing2={5 * rate}" if is_noisy else "",
        "shots": pick(random, 100, 1000, 4000, 30_000) if kind in ("counts", "estimate") else 0,
    }
