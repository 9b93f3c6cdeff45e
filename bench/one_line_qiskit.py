"""Qiskit programs as their users write them, with only the primitive changed.

`python bench/one_line_qiskit.py TEXT` runs the rows whose task holds TEXT.
"""

from __future__ import annotations

import os
import sys

# Before any peer is imported: each gets one core, as qnag does.
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "RAYON_NUM_THREADS": "1"}

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pyscf
import qnag.qiskit
from frameworks import iris, race_row, race_table
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.library import PauliEvolutionGate, QAOAAnsatz, real_amplitudes, zz_feature_map
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp, random_statevector
from qiskit_aer import AerSimulator
from qiskit_aer.primitives import EstimatorV2 as AerEstimator
from qiskit_algorithms import VQE
from qiskit_algorithms.gradients import FiniteDiffEstimatorGradient, ReverseEstimatorGradient
from qiskit_algorithms.optimizers import SLSQP
from qiskit_machine_learning.gradients import ParamShiftSamplerGradient
from qiskit_machine_learning.kernels import FidelityStatevectorKernel
from qiskit_machine_learning.neural_networks import SamplerQNN
from qiskit_machine_learning.primitives import QMLSampler
from qiskit_nature.second_q.algorithms import GroundStateEigensolver
from qiskit_nature.second_q.circuit.library import UCCSD, HartreeFock
from qiskit_nature.second_q.drivers import PySCFDriver
from qiskit_nature.second_q.mappers import JordanWignerMapper
from timing import duration, require_close, row, timed
from workloads import Array, regular_graph

LITHIUM_HYDRIDE = "Li 0 0 0; H 0 0 1.6"
Model = tuple[QuantumCircuit, SparsePauliOp]


def uniform(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).uniform(0, 1, shape)


def bonds(qubits: int, letters: str, pairs: list[tuple[int, int]]) -> SparsePauliOp:
    """Each letter on both qubits of each pair."""
    return SparsePauliOp.from_sparse_list([(2 * p, pair, 1) for pair in pairs for p in letters], qubits)


def pauli_evolution() -> Model:
    """A Heisenberg chain evolves under its whole Hamiltonian, whose terms do not commute."""
    chain, circuit = bonds(7, "XYZ", [(q, q + 1) for q in range(6)]), QuantumCircuit(7)
    circuit.x(range(0, 7, 2))
    circuit.append(PauliEvolutionGate(chain, Parameter("t")), range(7))
    return circuit, bonds(7, "Z", [(2, 3)])


def commuting_evolution() -> Model:
    """The chain's even bonds and its odd bonds evolve in turn, so each gate's terms commute."""
    pairs, circuit = [(q, q + 1) for q in range(6)], QuantumCircuit(7)
    circuit.x(range(0, 7, 2))
    for k, time in enumerate(ParameterVector("t", 6)):
        circuit.append(PauliEvolutionGate(bonds(7, "XYZ", pairs[k % 2 :: 2]), time), range(7))
    return circuit, bonds(7, "XYZ", pairs)


def xy_qaoa() -> Model:
    """A cut into equal halves. The mixer keeps the number of ones, and its terms do not commute."""
    cost, start = bonds(6, "Z", regular_graph(6)), QuantumCircuit(6)
    start.x(range(3))
    mixer = bonds(6, "XY", [(q, (q + 1) % 6) for q in range(6)])
    return QAOAAnsatz(cost, reps=3, initial_state=start, mixer_operator=mixer), cost


def initialized() -> Model:
    circuit = QuantumCircuit(12)
    circuit.initialize(random_statevector(2**12, seed=0))
    for qubit, angle in enumerate(ParameterVector("t", 12)):
        circuit.ry(angle, qubit)
    return circuit, bonds(12, "Z", [(0, 11)])


def energy_race(model: Callable[[], Model], task: str, has_exact_gates: bool = True) -> None:
    """Aer runs the circuit's breakdown into gates, and is not charged for the transpiler.

    Terms that do not commute break down into a product formula, which is another circuit, so Aer is then left out.
    """
    circuit, observable = model()
    point = uniform(circuit.num_parameters)

    def energy(estimator: Any, circuit: QuantumCircuit) -> Any:
        return estimator.run([(circuit, observable, point)]).result()[0].data.evs

    peers = {"`StatevectorEstimator`": partial(energy, StatevectorEstimator(), circuit)}
    if has_exact_gates:
        aer = AerEstimator(options={"backend_options": {"max_parallel_threads": 1}})
        peers["Aer"] = partial(energy, aer, transpile(circuit, AerSimulator(), optimization_level=1))
    race_row(task, peers, partial(energy, qnag.qiskit.Estimator(), circuit))


def gradient_race(model: Callable[[], Model], task: str, has_exact_gates: bool = True) -> None:
    """Qiskit's reverse gradient works on the breakdown into gates too, and finite differences do not."""
    circuit, observable = model()
    point = uniform(circuit.num_parameters)

    def slopes(gradient: Any) -> Any:
        return gradient.run([circuit], [observable], [point]).result().gradients[0]

    differences = FiniteDiffEstimatorGradient(StatevectorEstimator(), epsilon=1e-6)
    peers = {"`FiniteDiffEstimatorGradient`": partial(slopes, differences)}
    if has_exact_gates:
        peers["`ReverseEstimatorGradient`"] = partial(slopes, ReverseEstimatorGradient())
    race_row(task, peers, partial(slopes, qnag.qiskit.AdjointGradient()), 1e-7)


def kernel_race(task: str, qubits: int, rows: int, ours: Callable[[QuantumCircuit], Any]) -> None:
    """The two sides hold different rows, so no symmetry saves work."""
    feature_map, sides = zz_feature_map(qubits), uniform(2, rows, qubits)
    peer = FidelityStatevectorKernel(feature_map=feature_map)
    race_row(
        task,
        {"`FidelityStatevectorKernel`": partial(peer.evaluate, *sides)},
        partial(ours(feature_map), *sides),
    )


def small_kernel(task: str) -> None:
    kernel_race(task, 4, 30, lambda circuit: qnag.qiskit.FidelityKernel(feature_map=circuit).evaluate)


def large_kernel(task: str) -> None:
    kernel_race(task, 8, 1000, qnag.Kernel)


def sampler_backward(task: str) -> None:
    features, ansatz, rows = zz_feature_map(4, reps=1), real_amplitudes(4), iris()[0][::8]

    def backward(sampler: Any, gradient: Any) -> Callable[[], Any]:
        network = SamplerQNN(
            circuit=features.compose(ansatz),
            input_params=features.parameters,
            weight_params=ansatz.parameters,
            interpret=lambda outcome: outcome % 3,
            output_shape=3,
            sampler=sampler,
            gradient=gradient,
        )
        return lambda: network.backward(rows, uniform(ansatz.num_parameters))[1]

    exact = QMLSampler()
    peers = {"`QMLSampler`, exact": backward(exact, ParamShiftSamplerGradient(exact))}
    race_row(task, peers, backward(qnag.qiskit.ExactSampler(), qnag.qiskit.SamplerGradient()))


def uccsd_vqe(problem: Any) -> Any:
    """New primitives for every run, so that each pays for compiling its circuit."""
    size = problem.num_spatial_orbitals, problem.num_particles, JordanWignerMapper()
    ansatz = UCCSD(*size, initial_state=HartreeFock(*size))
    return VQE(
        qnag.qiskit.Estimator(),
        ansatz,
        SLSQP(),
        gradient=qnag.qiskit.AdjointGradient(),
        initial_point=np.zeros(ansatz.num_parameters),
    )


def ground_state_row(task: str, energy: float, seconds: float) -> None:
    """The stock primitives take too long to be timed, so the energy is checked against PySCF.

    UCCSD ends about 1e-5 hartree above the exact energy, and starts 2e-2 above it.
    """
    field = pyscf.M(atom=LITHIUM_HYDRIDE, basis="sto-3g", verbose=0).RHF().run()
    require_close(f"PySCF's full CI on {task}", abs(pyscf.fci.FCI(field).kernel()[0] - energy), 1e-4)
    row(task, "none", "", duration(seconds), "")


def nature_solver(task: str, mapper: Any = JordanWignerMapper) -> None:
    problem = PySCFDriver(LITHIUM_HYDRIDE, basis="sto3g").run()
    solver = GroundStateEigensolver(mapper(), uccsd_vqe(problem))
    result, seconds = timed(partial(solver.solve, problem))
    ground_state_row(task, result.total_energies[0], seconds)


def nature_vqe(task: str) -> None:
    """Without the solver's mapping of operators, and its spins and dipoles."""
    problem = PySCFDriver(LITHIUM_HYDRIDE, basis="sto3g").run()
    hamiltonian = JordanWignerMapper().map(problem.hamiltonian.second_q_op())
    result, seconds = timed(partial(uccsd_vqe(problem).compute_minimum_eigenvalue, hamiltonian))
    ground_state_row(task, result.eigenvalue.real + problem.nuclear_repulsion_energy, seconds)


RACES: dict[str, Callable[[str], None]] = {
    "`PauliEvolutionGate` value, 7 qubits": partial(energy_race, pauli_evolution, has_exact_gates=False),
    "`PauliEvolutionGate` gradient, 7 qubits": partial(gradient_race, pauli_evolution, has_exact_gates=False),
    "`PauliEvolutionGate` value, commuting terms": partial(energy_race, commuting_evolution),
    "`PauliEvolutionGate` gradient, commuting terms": partial(gradient_race, commuting_evolution),
    "`QAOAAnsatz` value, XY mixer, 6 qubits": partial(energy_race, xy_qaoa, has_exact_gates=False),
    "`QAOAAnsatz` gradient, XY mixer, 6 qubits": partial(gradient_race, xy_qaoa, has_exact_gates=False),
    "`initialize` value, 12 qubits": partial(energy_race, initialized),
    "`FidelityKernel`, 4 qubits, 30 x 30": small_kernel,
    "`qnag.Kernel`, 8 qubits, 1,000 x 1,000": large_kernel,
    "`SamplerQNN` backward, 4 qubits, 19 rows": sampler_backward,
    "qiskit-nature's LiH, `solver.solve`": nature_solver,
    "qiskit-nature's LiH, `solver.solve` with qnag's mapper too": partial(
        nature_solver, mapper=qnag.qiskit.JordanWignerMapper
    ),
    "qiskit-nature's LiH, VQE alone": nature_vqe,
}
SLOWEST = (large_kernel, nature_solver)


def run(quick: bool, wanted: str = "") -> None:
    races = {task: race for task, race in RACES.items() if not (quick and race in SLOWEST)}
    race_table("Qiskit with qnag's primitives, one core", races, wanted)


if __name__ == "__main__":
    run(False, " ".join(sys.argv[1:]))
