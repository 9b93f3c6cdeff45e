"""The scoreboard's problems. Each has a start for each seed, and targets that do not depend on the optimizer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from workloads import EXAMPLES, Array, Circuit, Energy, Gate, Term, chain, ising, qaoa

import qnag

LOOSE, TIGHT, SHOTS = "loose", "tight", "shots"


@dataclass
class Problem:
    name: str
    objective: qnag.Expectation | Callable[[Array], tuple[float, Array]]
    size: int
    targets: dict[str, float]
    centre: Array | float = 0.0
    reach: float = 0.3  # of a start from the centre
    kind: str = ""
    was_tuned_on: bool = False

    def start(self, seed: int) -> Array:
        return self.centre + np.random.default_rng(seed).uniform(-self.reach, self.reach, self.size)

    def value_and_gradient(self, point: Array) -> tuple[float, Array]:
        return (
            self.objective.value_and_gradient(point)
            if isinstance(self.objective, qnag.Expectation)
            else self.objective(point)
        )

    def minimize(self, seed: int, **options: Any) -> qnag.Result:
        jac = None if isinstance(self.objective, qnag.Expectation) else True
        start = self.start(seed) if self.reach else None  # a molecule gets qnag's own, which is the same
        return qnag.minimize(self.objective, start, jac=jac, seed=seed, **options)


def expectation_of(workload: Energy) -> qnag.Expectation:
    return qnag.Expectation(qnag.Circuit.from_qasm(workload.circuit.qasm()), workload.observable())


def with_reference_targets(problem: Problem, gaps: dict[str, float], is_relative: bool = True) -> Problem:
    """Each target is a gap above the median end of SciPy's BFGS, from other starts."""
    from scipy.optimize import minimize

    starts = [problem.start(100 + k) for k in range(5 if problem.reach else 1)]
    ends = [minimize(problem.value_and_gradient, x, jac=True, method="BFGS", tol=1e-7).fun for x in starts]
    end = float(np.median(ends))
    problem.targets = {name: end + gap * (abs(end) if is_relative else 1) for name, gap in gaps.items()}
    return problem


def spin_chain(
    name: str, qubits: int, layers: int, terms: list[Term], with_shots: bool, **marks: Any
) -> Problem:
    """RY and RZ layers with CX chains between."""
    circuit = chain(qubits, layers).circuit
    del circuit.gates[1 - qubits :]
    expectation = expectation_of(Energy(circuit, terms))
    ground = expectation.observable.ground_energy() or np.nan
    problem = Problem(f"{name}, {qubits}", expectation, circuit.parameters, {}, kind="chain", **marks)
    with_reference_targets(problem, {TIGHT: 1e-4})  # the layers may not reach that close to the ground
    problem.targets |= {LOOSE: 0.999 * ground} | ({SHOTS: 0.98 * ground} if with_shots else {})
    return problem


def heisenberg(qubits: int) -> list[Term]:
    return [(1.0, {q: letter, q + 1: letter}) for q in range(qubits - 1) for letter in "XYZ"]


def variational_ansatz(name: str, start: Circuit, parts: list[list[Term]], layers: int) -> Problem:
    """The Hamiltonian-variational ansatz: each layer turns about each part of the Hamiltonian by one angle."""
    for _ in range(layers):
        for part in parts:
            start.gates += [
                Gate("r" + "".join(on.values()).lower(), tuple(on), start.parameters) for _, on in part
            ]
            start.parameters += 1
    expectation = expectation_of(Energy(start, [term for part in parts for term in part]))
    problem = Problem(
        f"{name}, {start.qubits}, variational ansatz", expectation, start.parameters, {}, centre=0.3
    )
    return with_reference_targets(problem, {LOOSE: 1e-3, TIGHT: 1e-6, SHOTS: 2e-2})


def ising_ansatz(qubits: int, layers: int) -> Problem:
    terms = ising(qubits)
    start = Circuit(qubits, [Gate("h", (q,)) for q in range(qubits)])
    return variational_ansatz("Ising", start, [terms[: qubits - 1], terms[qubits - 1 :]], layers)


def heisenberg_ansatz(qubits: int, layers: int) -> Problem:
    singlets = Circuit(qubits)
    for q in range(0, qubits, 2):
        singlets.gates += [Gate("x", (q,)), Gate("x", (q + 1,)), Gate("h", (q,)), Gate("cx", (q, q + 1))]
    parts = [[term for term in heisenberg(qubits) if min(term[1]) % 2 == side] for side in (1, 0)]
    return variational_ansatz("Heisenberg", singlets, parts, layers)


def uccsd(name: str, expectation: qnag.Expectation, shots_gap: float | None = None, **marks: Any) -> Problem:
    """From the Hartree-Fock state. The loose target is chemical accuracy."""
    problem = Problem(name, expectation, len(expectation.parameters), {}, reach=0, kind="molecule", **marks)
    gaps = {LOOSE: 1.6e-3, TIGHT: 1e-6} | ({SHOTS: shots_gap} if shots_gap else {})
    return with_reference_targets(problem, gaps, is_relative=False)


def from_examples(name: str) -> qnag.Expectation:
    return qnag.Expectation(
        qnag.Circuit.from_qasm(EXAMPLES / f"{name}.qasm"), (EXAMPLES / f"{name}.txt").read_text()
    )


def from_atoms(atoms: str) -> qnag.Expectation:
    from pyscf import gto, scf

    molecule = qnag.Molecule.from_pyscf(scf.RHF(gto.M(atom=atoms, basis="sto-3g", verbose=0)).run())
    return qnag.Expectation(molecule.uccsd(), molecule.hamiltonian)


def maxcut(qubits: int, layers: int, **marks: Any) -> Problem:
    ramp = np.ravel([[-0.1 - 0.6 * layer / layers, 0.5 - 0.45 * layer / layers] for layer in range(layers)])
    energy = expectation_of(qaoa(qubits, layers))
    problem = Problem(f"QAOA, {qubits}, p = {layers}", energy, 2 * layers, {}, ramp, 0.15, "qaoa", **marks)
    return with_reference_targets(problem, {LOOSE: 1e-3, TIGHT: 1e-6, SHOTS: 2e-2})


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

    problem = Problem(f"{name} classifier", loss, 16, {}, centre=np.repeat([0, 0.7], 8))
    return with_reference_targets(problem, {LOOSE: 0.05, TIGHT: 1e-3})


def problems() -> list[Problem]:
    return [
        spin_chain("Ising", 6, 5, ising(6), with_shots=True, was_tuned_on=True),
        spin_chain("Heisenberg", 4, 5, heisenberg(4), with_shots=True, was_tuned_on=True),
        spin_chain("Ising", 8, 5, ising(8), with_shots=False),
        spin_chain("Heisenberg", 6, 7, heisenberg(6), with_shots=False),
        ising_ansatz(8, 4),
        heisenberg_ansatz(8, 3),
        maxcut(10, 3, was_tuned_on=True),
        maxcut(12, 6),
        uccsd("H2", from_examples("h2"), 1.6e-3, was_tuned_on=True),
        uccsd("H4", from_examples("h4"), 2e-2),
        uccsd("LiH", from_examples("lih")),
        uccsd("BeH2", from_atoms("Be 0 0 0; H 0 0 1.33; H 0 0 -1.33")),
        uccsd("H2O", from_atoms("O 0 0 0; H 0.757 0.586 0; H -0.757 0.586 0")),
        uccsd("N2", from_atoms("N 0 0 0; N 0 0 1.1")),
        classifier("Iris", [0, 1, 2, 3]),
        classifier("Wine", [0, 6, 9, 12]),
    ]
