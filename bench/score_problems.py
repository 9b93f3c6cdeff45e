"""The scoreboard's problems. Each has a start for each seed, and a target that does not depend on the optimizer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from workloads import EXAMPLES, Array, Energy, Term, chain, ising, qaoa

import qnag


@dataclass
class Problem:
    name: str
    objective: qnag.Expectation | Callable[[Array], tuple[float, Array]]
    size: int
    target: float
    shots_target: float | None = None  # a looser one, for the runs with shots
    centre: Array | float = 0.0
    is_chain: bool = False

    def start(self, seed: int) -> Array:
        return self.centre + np.random.default_rng(seed).uniform(-0.3, 0.3, self.size)

    def value_and_gradient(self, point: Array) -> tuple[float, Array]:
        return (
            self.objective.value_and_gradient(point)
            if isinstance(self.objective, qnag.Expectation)
            else self.objective(point)
        )

    def minimize(self, seed: int, **options: Any) -> qnag.Result:
        jac = None if isinstance(self.objective, qnag.Expectation) else True
        return qnag.minimize(self.objective, self.start(seed), jac=jac, seed=seed, **options)


def expectation_of(workload: Energy) -> qnag.Expectation:
    return qnag.Expectation(qnag.Circuit.from_qasm(workload.circuit.qasm()), workload.observable())


def spin_chain(name: str, qubits: int, layers: int, terms: list[Term], with_shots: bool) -> Problem:
    """RY and RZ layers with CX chains between. The target is 0.1% above the ground, or 2% with shots."""
    circuit = chain(qubits, layers).circuit
    del circuit.gates[1 - qubits :]
    expectation = expectation_of(Energy(circuit, terms))
    ground = expectation.observable.ground_energy() or np.nan
    return Problem(
        f"{name}, {qubits}",
        expectation,
        circuit.parameters,
        0.999 * ground,
        0.98 * ground if with_shots else None,
        is_chain=True,
    )


def heisenberg(qubits: int) -> list[Term]:
    return [(1.0, {q: letter, q + 1: letter}) for q in range(qubits - 1) for letter in "XYZ"]


def molecule(name: str, shots_gap: float | None) -> Problem:
    """UCCSD. The target is chemical accuracy."""
    circuit = qnag.Circuit.from_qasm(EXAMPLES / f"{name.lower()}.qasm")
    expectation = qnag.Expectation(circuit, (EXAMPLES / f"{name.lower()}.txt").read_text())
    ground = expectation.observable.ground_energy() or np.nan
    return Problem(
        name, expectation, len(circuit.parameters), ground + 1.6e-3, ground + shots_gap if shots_gap else None
    )


def with_reference_target(problem: Problem, share: float, shots_share: float | None = None) -> Problem:
    """Where no exact answer is within reach, the target is this share above the median end of SciPy's BFGS."""
    from scipy.optimize import minimize

    ends = [
        minimize(problem.value_and_gradient, problem.start(100 + k), jac=True, method="BFGS").fun
        for k in range(3)
    ]
    reference = float(np.median(ends))
    problem.target = reference + share * abs(reference)
    problem.shots_target = reference + shots_share * abs(reference) if shots_share else None
    return problem


def classifier(name: str, columns: list[int]) -> Problem:
    """Two layers of RY(w x + b) and a CZ chain on four qubits, with a cross-entropy loss on Z readouts."""
    cells = np.loadtxt(EXAMPLES / f"{name.lower()}.csv", str, delimiter=",", skiprows=1)
    x = cells[:, columns].astype(float)
    x = np.tile((x - x.mean(0)) / x.std(0), 2)
    truth = np.eye(3)[np.unique(cells[:, -1], return_inverse=True)[1]]
    circuit = qnag.Circuit(4)
    for angle in range(8):
        circuit.ry(f"a{angle}", angle % 4)
        for q in range(3 if angle == 3 else 0):
            circuit.cz(q, q + 1)
    readouts = [qnag.Expectation(circuit, f"Z{q}") for q in range(3)]

    def loss(point: Array) -> tuple[float, Array]:
        values, slopes = zip(
            *(readout.value_and_gradient(x * point[:8] + point[8:]) for readout in readouts), strict=True
        )
        odds = np.exp(4 * np.stack(values, axis=1))
        probabilities = odds / odds.sum(1, keepdims=True)
        by_angle = 4 * np.einsum("rk,kra->ra", probabilities - truth, np.stack(slopes))
        return -np.log((probabilities * truth).sum(1)).mean(), np.append(
            (by_angle * x).mean(0), by_angle.mean(0)
        )

    return with_reference_target(
        Problem(f"{name} classifier", loss, 16, np.nan, centre=np.repeat([0, 0.7], 8)), 0.05
    )


def problems() -> list[Problem]:
    ramp = np.ravel([[-0.1 - 0.2 * layer, 0.5 - 0.15 * layer] for layer in range(3)])
    return [
        spin_chain("Ising", 6, 5, ising(6), with_shots=True),
        spin_chain("Heisenberg", 4, 5, heisenberg(4), with_shots=True),
        molecule("H2", 1.6e-3),
        spin_chain("Ising", 8, 5, ising(8), with_shots=False),
        spin_chain("Heisenberg", 6, 7, heisenberg(6), with_shots=False),
        molecule("H4", 2e-2),
        molecule("LiH", None),
        with_reference_target(
            Problem("QAOA, 10", expectation_of(qaoa(10, 3)), 6, np.nan, centre=ramp), 1e-3, 2e-2
        ),
        classifier("Iris", [0, 1, 2, 3]),
        classifier("Wine", [0, 6, 9, 12]),
    ]
