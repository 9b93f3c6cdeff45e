"""UCCSD beside the chemists' own simulator, which stores only the determinants with the right electron count."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import tencirchem
import tensorcircuit
from frameworks import race_heading, race_row
from openfermion import FermionOperator, hermitian_conjugated, jordan_wigner
from pyscf import M
from timing import one_core
from workloads import Array, Circuit, Energy, Gate

import qnag

GEOMETRIES = {
    "LiH": "Li 0 0 0; H 0 0 1.6",
    "H2O": "O 0 0 0; H 0 0.757 0.587; H 0 -0.757 0.587",
    "N2": "N 0 0 0; N 0 0 1.1",
}


def as_workload(ansatz: Any) -> Energy:
    """TenCirChem's own excitations and Hamiltonian, by the Jordan-Wigner map."""
    orbitals, pairs = ansatz.n_qubits // 2, ansatz.n_elec // 2
    circuit = Circuit(ansatz.n_qubits, parameters=ansatz.n_params)
    for qubit in [*range(pairs), *range(orbitals, orbitals + pairs)]:
        circuit.add("x", qubit)
    for modes, parameter in zip(ansatz.ex_ops, ansatz.param_ids, strict=True):
        excitation = FermionOperator([(int(mode), int(i < len(modes) / 2)) for i, mode in enumerate(modes)])
        for factors, weight in jordan_wigner(excitation - hermitian_conjugated(excitation)).terms.items():
            qubits, letters = zip(*factors, strict=True)
            circuit.gates.append(Gate("r" + "".join(letters).lower(), qubits, parameter, -2 * weight.imag))
    hamiltonian = jordan_wigner(ansatz.h_fermion_op).terms
    return Energy(circuit, [(float(weight.real), dict(factors)) for factors, weight in hamiltonian.items()])


def flat(evaluate: Any, point: Array) -> Array:
    return np.hstack(evaluate(point))


def run(quick: bool) -> None:
    race_heading("UCCSD in STO-3G, a value and its gradient on one core")
    with one_core():
        for name, geometry in list(GEOMETRIES.items())[: 1 if quick else None]:
            ansatz = tencirchem.UCCSD(
                M(atom=geometry, basis="sto-3g", verbose=0), run_ccsd=False, run_fci=False
            )
            workload = as_workload(ansatz)
            point = workload.point / 10
            energy = qnag.Expectation(qnag.Circuit.from_qasm(workload.circuit.qasm()), workload.observable())

            def peer(backend: str, ansatz: Any = ansatz, point: Array = point) -> Array:
                if tensorcircuit.backend.name != backend:
                    tencirchem.set_backend(backend)
                return flat(partial(ansatz.energy_and_grad, engine="civector"), point)

            race_row(
                f"{name}, {workload.circuit.qubits} qubits",
                {f"TenCirChem on {backend}": partial(peer, backend) for backend in ("numpy", "jax")},
                partial(flat, energy.value_and_gradient, point),
                1e-6,  # OpenFermion drops terms below 1e-8
            )
