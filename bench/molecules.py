"""UCCSD beside the chemists' own simulators, which also store only the determinants with the right electron count."""

from __future__ import annotations

import json
import subprocess
import tempfile
from functools import partial
from typing import Any, NamedTuple

import ffsim
import numpy as np
import tencirchem
import tensorcircuit
from driver import ALL_THREADS, BUILD
from ffsim.variational.ucj_energy import ucj_energy_and_grad_func_spin_balanced
from frameworks import race_heading, race_row
from openfermion import FermionOperator, hermitian_conjugated, jordan_wigner
from pyscf import M, fci
from pyscf.tools import fcidump
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.circuit import Parameter
from timing import duration, heading, least_seconds, one_core, row
from workloads import Array, Circuit, Energy, Gate

import qnag

WATER, NITROGEN = "O 0 0 0; H 0 0.757 0.587; H 0 -0.757 0.587", "N 0 0 0; N 0 0 1.1"
LITHIUM_HYDRIDE = "Li 0 0 0; H 0 0 1.6"


class Case(NamedTuple):
    geometry: str
    basis: str = "sto-3g"
    is_screened: bool = True  # TenCirChem leaves out the doubles that have no MP2 amplitude

    def ansatz(self) -> Any:
        molecule = M(atom=self.geometry, basis=self.basis, verbose=0)
        return tencirchem.UCCSD(molecule, pick_ex2=self.is_screened, run_ccsd=False, run_fci=False)


def hydrogens(count: int) -> str:
    return "; ".join(f"H 0 0 {i}" for i in range(count))


CASES = {
    "LiH": Case(LITHIUM_HYDRIDE),
    "H2O": Case(WATER),
    "H8": Case(hydrogens(8)),
    "N2": Case(NITROGEN),
    "N2, every double": Case(NITROGEN, is_screened=False),
    "H10": Case(hydrogens(10)),
    "LiH in 6-31G": Case(LITHIUM_HYDRIDE, "6-31g"),
}
WHOLE_JOBS = {
    "N2": Case(NITROGEN),
    "LiH in cc-pVDZ": Case(LITHIUM_HYDRIDE, "cc-pvdz"),
    "H2O in 6-31G": Case(WATER, "6-31g"),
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


def from_qasm(ansatz: Any) -> tuple[qnag.Expectation, Array]:
    workload = as_workload(ansatz)
    circuit = qnag.Circuit.from_qasm(workload.circuit.qasm())
    return qnag.Expectation(circuit, workload.observable()), workload.point / 10


def race_uccsd(name: str) -> None:
    ansatz = CASES[name].ansatz()
    energy, point = from_qasm(ansatz)

    def peer(backend: str) -> Array:
        if tensorcircuit.backend.name != backend:
            tencirchem.set_backend(backend)
        return flat(partial(ansatz.energy_and_grad, engine="civector"), point)

    race_row(
        f"{name}, {ansatz.n_qubits} qubits",
        {f"TenCirChem on {backend}": partial(peer, backend) for backend in ("numpy", "jax")},
        partial(flat, energy.value_and_gradient, point),
        1e-6,  # OpenFermion drops terms below 1e-8
    )


def race_lucj() -> None:
    """ffsim has a gradient for one layer only, by that layer's own parameters. qnag's is by every gate's angle."""
    calculation = M(atom=NITROGEN, basis="sto-3g", verbose=0).RHF().run()
    data = ffsim.MolecularData.from_scf(calculation)
    orbitals, electrons = data.norb, data.nelec
    pairs = [(p, p + 1) for p in range(orbitals - 1)], [(p, p) for p in range(orbitals)]
    operator = ffsim.UCJOpSpinBalanced.from_t_amplitudes(
        calculation.CCSD().run().t2, n_reps=1, interaction_pairs=pairs
    )
    peer = ucj_energy_and_grad_func_spin_balanced(data.hamiltonian, electrons, pairs)
    parameters = operator.to_parameters(interaction_pairs=pairs)

    whole = QuantumCircuit(2 * orbitals)
    whole.append(ffsim.qiskit.PrepareHartreeFockJW(orbitals, electrons), whole.qubits)
    whole.append(ffsim.qiskit.UCJOpSpinBalancedJW(operator), whole.qubits)
    circuit, point = QuantumCircuit(2 * orbitals), []
    for item in transpile(whole, basis_gates=["x", "p", "cp", "xx_plus_yy"], optimization_level=0):
        gate = item.operation.to_mutable()
        if gate.params:
            point.append(gate.params[0])
            gate = type(gate)(Parameter(f"t{len(point):04}"), *gate.params[1:])
        circuit.append(gate, [whole.find_bit(qubit).index for qubit in item.qubits])
    integrals = data.hamiltonian
    molecule = qnag.Molecule(
        integrals.one_body_tensor, integrals.two_body_tensor, sum(electrons), constant=integrals.constant
    )
    energy = qnag.Expectation(qasm3.dumps(circuit), molecule.hamiltonian)
    race_row(
        "N2, one LUCJ layer",
        {"ffsim on jax": partial(lambda: peer(parameters)[0])},
        partial(lambda: energy.value_and_gradient(point)[0]),
    )


def two_threads() -> None:
    energy, point = from_qasm(CASES["H10"].ansatz())
    seconds = []
    for threads in (1, 2):
        qnag.set_threads(threads)
        seconds.append(least_seconds(partial(energy.value_and_gradient, point), 1))
    qnag.set_threads(1)
    print(
        f"\nOn H10, two threads take {duration(seconds[1])}, which is {seconds[0] / seconds[1]:.3g} times less than one."
    )


def whole_job(name: str) -> None:
    case = WHOLE_JOBS[name]
    calculation = M(atom=case.geometry, basis=case.basis, verbose=0).RHF().run()
    with tempfile.TemporaryDirectory() as folder:
        fcidump.from_scf(calculation, f"{folder}/FCIDUMP")
        command = ["/usr/bin/time", "-f", "%e %M", str(BUILD / "qnag"), "minimize", "FCIDUMP", "--json"]
        done = subprocess.run(
            command, cwd=folder, env=ALL_THREADS, capture_output=True, text=True, check=True
        )
    found, (seconds, kibibytes) = json.loads(done.stdout), map(float, done.stderr.split()[-2:])
    gap = found["value"] - fci.FCI(calculation).kernel()[0]
    row(
        name,
        found["qubits"],
        found["steps"],
        duration(seconds),
        f"{kibibytes / 1024:.0f} MiB",
        f"{1000 * gap:.2g}",
    )


def run(quick: bool) -> None:
    race_heading("UCCSD and LUCJ from plain OpenQASM, a value and its gradient on one core")
    with one_core():
        for name in list(CASES)[: 1 if quick else None]:
            race_uccsd(name)
        race_lucj()
    if not quick:
        two_threads()
    heading(
        "`qnag minimize FCIDUMP`, as a whole process",
        "",
        "Qubits",
        "Steps",
        "Time",
        "Memory",
        "Millihartrees above FCI",
    )
    for name in list(WHOLE_JOBS)[: 1 if quick else None]:
        whole_job(name)
