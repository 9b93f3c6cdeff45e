"""Molecules against PySCF, from Python and from the command."""

import json
import pickle
import random
import re
from pathlib import Path

import numpy as np
import pyscf
import pytest
from command import EXAMPLES, outside_case, refusal, result, run, write
from pyscf import fci, mcscf
from pyscf.tools import fcidump
from qiskit import qasm3
from qiskit.quantum_info import SparsePauliOp, Statevector

import qnag

WATER = "O 0 0 0; H 0 0.757 0.587; H 0 -0.757 0.587"


def calculation(atom, basis="sto-3g", **options):
    return pyscf.scf.RHF(pyscf.M(atom=atom, basis=basis, verbose=0, **options)).run(conv_tol=1e-12)


def dumped(solved):
    fcidump.from_scf(solved, "FCIDUMP")
    return "FCIDUMP"


@pytest.fixture(scope="module")
def water():
    return calculation(WATER)


@pytest.mark.parametrize(
    ("atom", "options", "gap"),
    [
        ("He 0 0 0; H 0 0 0.77", {"charge": 1}, 1e-9),
        ("H 0 0 0; H 0 0 1", {"charge": 1, "spin": 1, "basis": "6-31g"}, 1e-9),
        ("O 0 0 0; H 0 0 0.97", {"spin": 1}, 1e-4),
        ("C 0 0 0; H 0 0.99 0.42; H 0 -0.99 0.42", {"spin": 2}, 1e-3),
        (WATER, {"charge": 1, "spin": 1}, 1e-3),
        (WATER, {"symmetry": True}, 2e-4),
    ],
)
def test_energies_are_pyscfs(atom, options, gap):
    solved = calculation(atom, **options)
    exact = fci.FCI(solved).kernel(tol=1e-13)[0]
    for found in (
        result("minimize", dumped(solved)),
        vars_of(qnag.minimize(qnag.Molecule.from_pyscf(solved))),
    ):
        assert found["hf_energy"] == pytest.approx(solved.e_tot, abs=1e-9)
        assert found["reachable_energy"] == pytest.approx(exact, abs=1e-8)
        assert -1e-9 < found["value"] - exact < gap


def vars_of(found):
    return {key: getattr(found, key) for key in ("hf_energy", "reachable_energy", "value")}


@pytest.mark.parametrize("distance", [1.1, 1.8, 2.4])
def test_a_stretched_bond_keeps_its_own_determinant_though_another_is_lower(distance):
    solved = calculation(f"N 0 0 0; N 0 0 {distance}", symmetry="D2h")
    assert qnag.Molecule.from_pyscf(solved, frozen=2).hf_energy == pytest.approx(solved.e_tot, abs=1e-9)
    for seed in range(10):
        orbitals = solved.mo_coeff[:, np.random.default_rng(seed).permutation(10)]
        fcidump.from_mo(solved.mol, "FCIDUMP", np.asarray(orbitals))
        molecule = qnag.Molecule.from_fcidump("FCIDUMP")
        in_file_order = solved.energy_tot(np.asarray(2 * orbitals[:, :7] @ orbitals[:, :7].T))
        if in_file_order < solved.e_tot - 1e-9:
            assert molecule.hf_energy < in_file_order + 1e-9 and not molecule.is_hartree_fock
        else:
            assert molecule.hf_energy == pytest.approx(solved.e_tot, abs=1e-9) and molecule.is_hartree_fock


def test_a_warm_start_crosses_a_change_of_symmetry(water):
    bent = qnag.Molecule.from_pyscf(calculation(WATER.replace("-0.757", "-0.76")))
    even = qnag.Molecule.from_pyscf(water)
    for before, after in [(bent, even), (even, bent)]:
        start, cold = qnag.minimize(before).parameters, qnag.minimize(after)
        assert len(start) != len(cold.x)
        assert qnag.minimize(after, start, steps=1).value == pytest.approx(cold.value, abs=1e-4)
    with pytest.raises(qnag.InputError, match="theta"):
        qnag.minimize(even, {"theta": 1})


def test_a_cation_is_compared_with_states_of_its_own_charge():
    molecule = qnag.Molecule.from_pyscf(calculation("He 0 0 0; H 0 0 0.77", charge=1))
    found = qnag.minimize(qnag.Expectation(molecule.uccsd().to_qasm(), molecule.hamiltonian))
    assert found.value == pytest.approx(found.reachable_energy, abs=1e-9)
    assert found.value - found.ground_energy > 0.15
    assert "conserves" in found.finding


@pytest.mark.slow
def test_two_electrons_on_more_qubits_than_a_word_has_bits():
    solved = calculation("H 0 0 0; H 0 0 0.74; Ghost-H 0 0 2", "cc-pvtz")
    found = qnag.minimize(qnag.Molecule.from_pyscf(solved, frozen=range(33, 42)))
    assert found.qubits == 66
    assert found.value == pytest.approx(mcscf.CASCI(solved, 33, 2).kernel()[0], abs=1e-7)


def test_frozen_orbitals_give_the_active_spaces_energy(water):
    exact = mcscf.CASCI(water, 5, 6).kernel()[0]
    assert result("minimize", dumped(water), "--frozen", 2)["reachable_energy"] == pytest.approx(
        exact, abs=1e-8
    )
    exact = mcscf.CASCI(water, 4, 6).kernel()[0]
    for molecule in (
        qnag.Molecule.from_pyscf(water, frozen=[0, 1, 6]),
        qnag.Molecule.from_fcidump("FCIDUMP", frozen=[6, 1, 0]),
    ):
        assert (molecule.orbitals, molecule.electrons) == (4, 6)
        assert molecule.hf_energy == pytest.approx(water.e_tot, abs=1e-9)
        assert qnag.minimize(pickle.loads(pickle.dumps(molecule))).reachable_energy == pytest.approx(
            exact, abs=1e-8
        )
    assert "5 full orbitals" in refusal("minimize", "FCIDUMP", "--frozen", 6)
    with pytest.raises(qnag.InputError, match="7"):
        qnag.Molecule.from_fcidump("FCIDUMP", frozen=[7])


def test_an_excited_state_is_pyscfs():
    solved = calculation("H 0 0 0; H 0 0 0.9", "6-31g")
    molecule = qnag.Molecule.from_pyscf(solved)
    circuit = molecule.uccsd(symmetry=False)
    energy = qnag.Expectation(circuit, molecule.hamiltonian, method="subspace")
    ground = circuit.bind(qnag.minimize(energy, "zeros").x)
    excited = qnag.minimize(energy + qnag.Fidelity(circuit, ground), "random", starts=4)
    assert excited.value == pytest.approx(fci.FCI(solved).kernel(nroots=2)[0][1], abs=1e-6)


def test_the_export_has_the_same_energy_in_qiskit():
    solved = calculation("H 0 0 0; H 0 0 0.9; H 0 0.9 0.1; H 0.3 1 1.2")
    found = result("minimize", dumped(solved), "--out", "run")
    terms = qnag.Observable.parse(Path("run/observable.txt").read_text()).terms
    operator = SparsePauliOp.from_sparse_list(
        [("".join(on.values()), list(on), weight) for weight, on in terms], 8
    )
    state = Statevector(qasm3.loads(run("export", "run").stdout))
    assert state.expectation_value(operator) == pytest.approx(found["value"], abs=1e-10)


def test_a_stopped_molecule_resumes_to_the_same_bits(water):
    molecule = qnag.Molecule.from_pyscf(water)
    assert qnag.minimize(molecule, out="run", callback=lambda step: step.step == 3).steps == 3
    assert qnag.resume("run").parameters == qnag.minimize(molecule).parameters


def test_each_programs_way_to_write_the_file_gives_one_molecule(water):
    body = Path(dumped(water)).read_text().split("&END\n")[1]
    rows = [line.split() for line in body.splitlines()]
    by_symmetry = dict(zip("01234567", "01263547", strict=True))
    energies = "".join(f"{energy} {p + 1} 0 0 0\n" for p, energy in enumerate(water.mo_energy))
    texts = [
        "&FCI\nNORB=7,\nNELEC=10,\nMS2=0,\nUHF=.FALSE.,\nORBSYM=1,1,1,1,1,1,1,\nISYM=1,\n&END\n"
        + energies
        + body,
        " &FCI NORB=  7,NELEC= 10,MS2= 0,\n  ORBSYM=1,1,1,1,2,3,3\n  ISYM=1,\n /\n"
        + "".join(
            f"{float(value):.16E} {' '.join(map(by_symmetry.get, at))}\n".replace("E", "D")
            for value, *at in rows
        ),
        ("\ufeff$fci norb = 7 nelec = 10 $end\n\n" + body.replace(" ", "\t")).replace("\n", "\r\n"),
    ]
    clean = result("minimize", "FCIDUMP")
    for text in texts:
        found = result("minimize", write("other", text))
        for key in ("hf_energy", "reachable_energy", "value"):
            assert found[key] == pytest.approx(clean[key], abs=1e-9)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("&FCI NORB=2,\n&END\n", 1, "no NELEC"),
        ("&FCI NORB=2,\nNELEC=5,\n&END\n", 2, "from 0 to 4"),
        ("&FCI NORB=2,NELEC=2,MS2=1\n&END\n", 1, "impossible"),
        ("&FCI NORB=100000,NELEC=2\n&END\n", 1, "NORB"),
        ("&FCI NORB=2,NELEC=2,\nUHF=.TRUE.\n&END\n", 2, "unrestricted"),
        ("&FCI NORB=2,NELEC=2\n0.5 1 1 1 1\n", 2, "no end"),
        ("&FCI NORB=2,NELEC=2 /\n0.5 1 1 1 1\n0.5 1 3 1 1\n", 3, "from 0 to 2"),
        ("&FCI NORB=2,NELEC=2 /\n0.5 1 1 1\n", 2, "4 words"),
        ("&FCI NORB=2,NELEC=2 /\n***** 1 1 1 1\n", 2, "not a number"),
        ("&FCI NORB=2,NELEC=2 /\nnan 1 1 1 1\n", 2, "not a number"),
        ("&FCI NORB=2,NELEC=2 /\n0.5 1 2 1 1\n0.6 1 1 2 1\n", 3, "symmetry"),
        ("&FCI NORB=2,NELEC=2 /\n0.5 1 1 1 1\n-1 1 1 0 0\n", 3, "cut short"),
    ],
)
def test_a_damaged_file_names_its_line(text, line, cause):
    assert re.search(f"damaged:{line}: .*{cause}", refusal("minimize", write("damaged", text)))


def test_unrestricted_orbitals_and_the_physicists_order_are_refused(water):
    with pytest.raises(qnag.InputError, match="RHF or ROHF"):
        qnag.Molecule.from_pyscf(water.mol.UHF().run())
    two = pyscf.ao2mo.restore(1, pyscf.ao2mo.full(water.mol, water.mo_coeff), 7)
    with pytest.raises(qnag.InputError, match="chemists' order"):
        qnag.Molecule(np.eye(7), two.transpose(0, 2, 1, 3), 10)


def test_the_example_runs_on_the_subspace():
    found = result("minimize", EXAMPLES / "n2.fcidump")
    assert (found["method"], found["stop_reason"]) == ("subspace", "converged")
    assert 0 < found["value"] - found["reachable_energy"] < 3e-3


@pytest.mark.parametrize("name", ["h2o", "n2", "lih_631g"])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_another_tools_circuit_matches_in_any_qubit_order(name, is_shuffled):
    folder = outside_case("molecules") / name
    expected = json.loads((folder / "expected.json").read_text())
    order = [*range(expected["qubits"])]
    if is_shuffled:
        random.Random(0).shuffle(order)
    circuit = re.sub(
        r"(?<=\bq\[)\d+", lambda at: str(order[int(at[0])]), (folder / "circuit.qasm").read_text()
    )
    observable = re.sub(
        r"(?<=[XYZ])\d+", lambda at: str(order[int(at[0])]), (folder / "observable.txt").read_text()
    )
    write("at.json", json.dumps(expected["parameters"]))
    found = result(
        "eval", write("c.qasm", circuit), write("h.txt", observable), "--at", "at.json", "--gradient"
    )
    assert found["method"] == "subspace"
    assert found["value"] == pytest.approx(expected["value"], abs=1e-9)
    assert found["gradient"] == pytest.approx(expected["gradient"], abs=1e-9)


@pytest.mark.parametrize("flips", [0, 1e-3, 0.1, 1])
def test_the_ground_energy_of_many_terms_is_the_lowest_eigenvalue(flips):
    draw = np.random.default_rng(0)
    for _ in range(10):
        labels = ["".join(draw.choice([*letters], 8)) for letters in ["IZ", "IIZZXY"] for _ in range(300)]
        operator = SparsePauliOp(labels, draw.normal(size=600) * np.repeat([1, flips], 300)).simplify()
        lowest = np.linalg.eigvalsh(operator.to_matrix())[0]
        assert qnag.Observable.from_qiskit(operator).ground_energy() == pytest.approx(lowest, abs=1e-8)
