"""A molecule keeps its spin, its orbitals and its own reference."""

import itertools
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pyscf
import pyscf.pbc.gto
import pytest
from command import ROOT, refusal, result, run, write
from pyscf import ao2mo, fci, lo, mcscf, mp
from pyscf.tools import fcidump
from scipy.linalg import expm
from test_molecules import WATER, calculation, dumped

import qnag

NH = "N 0 0 0; H 0 0 1.04"


def integrals_of(solved, orbitals, electrons):
    active = mcscf.CASCI(solved, orbitals, electrons)
    one, constant = active.get_h1eff()
    return np.asarray(one), ao2mo.restore(1, active.get_h2eff(), orbitals), constant


def in_orbitals(one, two, basis):
    return basis.T @ one @ basis, np.einsum("pqrs,pa,qb,rc,sd->abcd", two, *[basis] * 4, optimize=True)


def dense_levels(one, two, electrons, spin, occupations):
    """The lowest energy of this spin and of the determinant's symmetry, and that of any spin and symmetry with its Sz."""
    size, counts = len(one), ((electrons + spin) // 2, (electrons - spin) // 2)
    up, down = (fci.cistring.make_strings(range(size), count) for count in counts)
    absorbed = fci.direct_spin1.absorb_h1e(one, two, size, counts, 0.5)
    units = np.eye(len(up) * len(down)).reshape(-1, len(up), len(down))
    matrix = np.array([fci.direct_spin1.contract_2e(absorbed, unit, size, counts).ravel() for unit in units])
    spins = np.array([fci.spin_op.contract_ss(unit, size, counts).ravel() for unit in units])
    changed = (up[:, None] ^ down).ravel() ^ sum(1 << p for p in range(size) if occupations[p] == 1)
    is_own = np.ones(len(units), bool)
    for signs in map(np.diag, itertools.product([1, -1], repeat=size)):
        turned = in_orbitals(one, two, signs)
        if max(abs(turned[0] - one).max(), abs(turned[1] - two).max()) < 2e-8:
            is_own &= np.bitwise_count(changed & sum(1 << p for p in range(size) if signs[p, p] < 0)) % 2 == 0
    values, states = np.linalg.eigh(spins[np.ix_(is_own, is_own)])
    own = states[:, abs(values - spin * (spin + 2) / 4) < 1e-6]
    return np.linalg.eigvalsh(own.T @ matrix[np.ix_(is_own, is_own)] @ own)[0], np.linalg.eigvalsh(matrix)[0]


@pytest.mark.parametrize(
    ("atom", "spin", "orbitals", "electrons"),
    [
        (NH, 0, 5, 6),
        (NH, 2, 5, 6),
        ("O 0 0 0; H 0 0 1.9", 1, 5, 7),
        ("O 0 0 0; O 0 0 2.0", 2, 6, 8),
        ("H 0 0 0; H 0 0 2; H 0 2 0; H 0.3 2 2.2", 0, 4, 4),
        ("C 0 0 0; H 0 0.99 0.42; H 0 -0.99 0.42", 0, 5, 6),
        ("H 0 0 0; H 0 0 1; H 0 0 2.2; H 0 0 3.1", 2, 4, 4),
    ],
)
def test_the_reference_is_a_dense_matrixs_in_any_orbitals(atom, spin, orbitals, electrons):
    *given, constant = integrals_of(calculation(atom, spin=spin, symmetry=True), orbitals, electrons)
    draw = np.random.default_rng(orbitals + spin)
    for reach in (0, 0, 0.05, 0.3, 2):
        generator = reach * draw.normal(size=(orbitals, orbitals))
        basis = expm(generator - generator.T)[:, draw.permutation(orbitals)] * draw.choice([1, -1], orbitals)
        one, two = in_orbitals(*given, basis)
        molecule = qnag.Molecule(one, two, electrons, spin=spin, constant=constant)
        found = qnag.minimize(molecule)
        own, lowest = np.add(dense_levels(one, two, electrons, spin, molecule.occupations), constant)
        assert found.reachable_energy == pytest.approx(own, abs=1e-8)
        assert "lies lower" in found.finding or lowest > own - 2e-6
        # A share w of higher spins adds at least w (2S + 2) to S², and lowers the energy by at most w times the gap.
        share = (found.spin_squared - spin * (spin + 2) / 4) / (spin + 2)
        assert -1e-9 < share < 0.05
        assert found.value > own - share * (own - lowest) - 1e-8
        assert qnag.Expectation(molecule.uccsd(), molecule.hamiltonian).value(found.x) == pytest.approx(
            found.value, abs=1e-9
        )
        assert qnag.Expectation(molecule.uccsd(), molecule.spin_squared).value(found.x) == pytest.approx(
            found.spin_squared, abs=1e-9
        )
        first = qnag.Circuit(2 * orbitals)
        for qubit in [*range((electrons + spin) // 2), *range(orbitals, orbitals + (electrons - spin) // 2)]:
            first.x(qubit)
        assert molecule.hf_energy < qnag.Expectation(first, molecule.hamiltonian).value() + 1e-6
        assert reach == 0 or not molecule.is_hartree_fock
        assert ("Hartree-Fock" in found.finding) == molecule.is_hartree_fock


def two_sites(exchange):
    """Two electrons, whose triplet has the energy 0.5 - exchange."""
    two = np.zeros((2, 2, 2, 2))
    two[0, 0, 0, 0] = two[1, 1, 1, 1] = 4 * exchange + 1
    two[0, 0, 1, 1] = two[1, 1, 0, 0] = 0.5
    two[0, 1, 0, 1] = two[0, 1, 1, 0] = two[1, 0, 0, 1] = two[1, 0, 1, 0] = exchange
    return np.array([[0, -0.1], [-0.1, 0.05]]), two


@pytest.mark.parametrize("exchange", [0.05, 3])
def test_a_singlet_stays_one_however_far_below_it_the_triplet_lies(exchange):
    molecule = qnag.Molecule(*two_sites(exchange), 2)
    singlet, triplet = dense_levels(*two_sites(exchange), 2, 0, [2, 0])
    found = qnag.minimize(molecule, starts=4)
    assert (found.value, found.spin_squared, found.starts["best"]) == pytest.approx(
        (singlet, 0, singlet), abs=1e-7
    )
    assert f"A triplet lies lower, at {triplet:.9g}" in found.finding
    free = qnag.minimize(molecule, starts=4, spin_penalty=0)
    assert (free.value, free.spin_squared) == pytest.approx((triplet, 2), abs=1e-6)
    assert "below the exact" in free.finding and "Other spins are mixed in" in free.finding


def test_a_triplet_is_told_of_the_singlet_below_it():
    solved = calculation("H 0 0 0; H 0 0 0.9", "6-31g", spin=2)
    singlet = fci.FCI(calculation("H 0 0 0; H 0 0 0.9", "6-31g")).kernel()[0]
    found = qnag.minimize(qnag.Molecule.from_pyscf(solved))
    assert found.spin_squared == pytest.approx(2)
    assert float(re.search(r"A singlet lies lower, at (\S+)\.", found.finding)[1]) == pytest.approx(
        singlet, abs=1e-7
    )


@pytest.mark.parametrize(
    "options", [{"shots": 1000}, {"noise": "depolarizing2=0.001"}, {"optimizer": "adam,nag"}]
)
def test_the_value_has_no_penalty_in_it(options):
    molecule = qnag.Molecule(*two_sites(0.05), 2)
    found = qnag.minimize(molecule, [0.3, -0.2, 0.5], steps=1, **options)
    energy, spin = (
        qnag.Expectation(molecule.uccsd(), observable, noise=options.get("noise")).value(found.x)
        for observable in (molecule.hamiltonian, molecule.spin_squared)
    )
    assert getattr(found, "exact_value", found.value) == pytest.approx(energy, abs=1e-10)
    assert found.spin_squared == pytest.approx(spin, abs=1e-10) and spin > 0.01


def test_pyscfs_ci_vector_fits_the_hamiltonian_in_any_order_and_signs():
    solved = calculation("H 0 0 0; H 0 0 0.9; H 0 0 2; H 0 0 3.2")
    order = [2, 0, 3, 1]
    solved.mo_coeff, solved.mo_occ = solved.mo_coeff[:, order] * [1, -1, -1, 1], solved.mo_occ[order]
    exact, vector = fci.FCI(solved).kernel()
    strings, state = fci.cistring.make_strings(range(4), 2), np.zeros(256)
    state[strings[:, None] + 16 * strings] = vector
    for molecule in (qnag.Molecule.from_pyscf(solved), qnag.Molecule.from_fcidump(dumped(solved))):
        molecule = pickle.loads(pickle.dumps(molecule))
        assert (molecule.occupations, molecule.is_hartree_fock) == ([0, 2, 0, 2], True)
        assert qnag.Expectation(qnag.Circuit(8).load(state), molecule.hamiltonian).value() == pytest.approx(
            exact
        )
    found = result("minimize", "FCIDUMP", "--out", "run")
    assert qnag.Expectation(run("export", "run").stdout, molecule.hamiltonian).value() == pytest.approx(
        found["value"]
    )
    own = result("minimize", "run/circuit.qasm", "FCIDUMP")
    assert (own["value"], own["spin_penalty"]) == pytest.approx((found["value"], 0.1), abs=1e-8)


def test_an_active_space_in_natural_orbitals_is_pyscfs():
    solved = calculation(WATER, "6-31g")
    solved.mo_coeff = mcscf.addons.make_natural_orbitals(mp.MP2(solved).run())[1]
    exact, frozen = mcscf.CASCI(solved, 4, 4).kernel()[0], [0, 1, 2, *range(7, 13)]
    assert result("minimize", dumped(solved), "--active", "4,4")["reachable_energy"] == pytest.approx(
        exact, abs=1e-8
    )
    for molecule in (
        qnag.Molecule.from_pyscf(solved, frozen=frozen),
        qnag.Molecule.from_pyscf(solved, active=(4, 4)),
        qnag.Molecule.from_pyscf(mcscf.CASCI(solved, 4, 4)),
        qnag.Molecule.from_fcidump("FCIDUMP", frozen=frozen),
    ):
        assert qnag.minimize(molecule).reachable_energy == pytest.approx(exact, abs=1e-8)
    for active, cause in [("3,4", "only pairs"), ("4,40", "from 2 to 10"), ("4", "two whole numbers")]:
        assert cause in refusal("minimize", "FCIDUMP", "--active", active)


def test_a_casscf_gives_its_energy_from_the_object_and_from_its_file():
    solved = calculation(NH, spin=2, symmetry=True)
    active = mcscf.CASSCF(solved, 5, 6).run(natorb=True)
    fcidump.from_mcscf(active, "FCIDUMP")
    for molecule in (qnag.Molecule.from_pyscf(active), qnag.Molecule.from_fcidump("FCIDUMP")):
        found = qnag.minimize(molecule)
        assert found.reachable_energy == pytest.approx(active.e_tot, abs=1e-7)
        assert found.value - active.e_tot < 2e-3 and found.hf_energy - solved.e_tot < 0.02


@pytest.mark.parametrize(("label", "irrep"), [(1, "A1"), (2, "B1"), (3, "B2")])
def test_isym_and_wfnsym_choose_the_state(label, irrep):
    solved = calculation(WATER, charge=1, spin=1, symmetry=True)
    active = mcscf.CASCI(solved, 7, 9)
    active.fcisolver.wfnsym = irrep
    exact = active.kernel()[0]
    assert qnag.minimize(qnag.Molecule.from_pyscf(active)).reachable_energy == pytest.approx(exact, abs=1e-7)
    labels = np.array([1, 4, 2, 3])[solved.mo_coeff.orbsym]
    order = np.argsort(labels, kind="stable")
    fcidump.from_mo(solved.mol, "FCIDUMP", np.asarray(solved.mo_coeff)[:, order], orbsym=labels[order], ms=1)
    found = result("minimize", write("f", Path("FCIDUMP").read_text().replace("ISYM=1", f"ISYM={label}")))
    assert found["reachable_energy"] == pytest.approx(exact, abs=1e-7)
    assert ("A doublet of another symmetry lies lower" in found["finding"]) == (irrep != "B1")


def test_pyscfs_isym_of_one_is_passed_over_with_a_warning():
    active = mcscf.CASCI(calculation(NH, spin=2, symmetry=True), 4, 6)
    fcidump.from_integrals(
        "f", *active.get_h1eff()[:1], active.get_h2eff(), 4, 6, active.get_h1eff()[1], 2, [1, 1, 2, 3]
    )
    with pytest.warns(UserWarning, match="ISYM=1, which is passed over"):
        assert qnag.Molecule.from_fcidump("f").occupations == [2, 2, 1, 1]


def test_a_determinant_that_symmetry_makes_stationary_is_not_the_scfs():
    solved = calculation("F 0 0 0; F 0 0 1.4", symmetry="D2h")
    order = np.argsort(np.array([1, 4, 6, 7, 8, 5, 3, 2])[solved.mo_coeff.orbsym], kind="stable")
    fcidump.from_mo(solved.mol, "f", np.asarray(solved.mo_coeff)[:, order])
    molecule = qnag.Molecule.from_fcidump("f")
    assert molecule.hf_energy == pytest.approx(solved.e_tot, abs=1e-9) and molecule.is_hartree_fock


def test_the_state_that_a_casci_asks_for_is_followed_or_named():
    triplet = mcscf.CASCI(calculation(WATER), 4, 4)
    triplet.fcisolver.spin = 2
    assert qnag.minimize(qnag.Molecule.from_pyscf(triplet)).reachable_energy == pytest.approx(
        triplet.kernel()[0], abs=1e-8
    )
    sigma = mcscf.CASCI(calculation("O 0 0 0; O 0 0 1.2", spin=2, symmetry=True), 6, 8)
    sigma.fcisolver.wfnsym = "A2u"
    for other, cause in [
        (sigma, "within D2h"),
        (mcscf.CASCI(calculation(WATER), 4, 4).state_specific_(1), "lowest state"),
    ]:
        with pytest.warns(UserWarning, match=cause):
            qnag.Molecule.from_pyscf(other)


def test_under_noise_a_cation_keeps_its_own_reference():
    molecule = qnag.Molecule.from_pyscf(calculation("He 0 0 0; H 0 0 0.77", charge=1))
    assert qnag.minimize(molecule, noise="depolarizing=0.001").reachable_energy == pytest.approx(
        qnag.minimize(molecule).value
    )


def test_an_isym_that_no_determinant_has_is_refused():
    fcidump.from_scf(calculation(WATER, symmetry=True), "FCIDUMP", molpro_orbsym=True)
    assert "ISYM=2 cannot be honoured" in refusal(
        "minimize", write("f", Path("FCIDUMP").read_text().replace("ISYM=1", "ISYM=2"))
    )


def test_a_warm_start_does_not_depend_on_the_orbitals_signs():
    start = qnag.minimize(qnag.Molecule.from_pyscf(calculation(WATER))).parameters
    solved, draw = calculation(WATER.replace("0.587", "0.6")), np.random.default_rng(0)
    for _ in range(5):
        solved.mo_coeff = solved.mo_coeff * draw.choice([1, -1], 7)
        warm = qnag.minimize(qnag.Molecule.from_pyscf(solved), start)
        assert warm.history.value[0] - warm.value < 1e-3 < warm.hf_energy - warm.value - 0.04


@pytest.mark.parametrize(
    ("atom", "frozen"),
    [
        ("; ".join(f"H 0 0 {2 * i}" for i in range(6)), 0),
        ("O 0 0 0; H 0 2.37 1.83; H 0 -2.37 1.83", 1),
        ("C 0 0 0; C 0 0 1.6", 2),
    ],
)
def test_the_advice_brings_a_stretched_bond_closer(atom, frozen):
    job = ["minimize", dumped(calculation(atom, symmetry=True)), "--frozen", frozen]
    first = result(*job)
    advice = " ".join(re.findall(r"--\w+ [\d,]*\d", first["finding"])).split()
    exact = first["reachable_energy"]
    assert -1e-4 < result(*job, *advice)["value"] - exact < (first["value"] - exact) / 3


def test_other_calculations_are_followed_or_refused_by_name():
    molecule = pyscf.M(atom="Li 0 0 0; H 0 0 1.6", basis="sto-3g", verbose=0)
    for solved in (molecule.RHF().density_fit().run(), molecule.RHF().x2c().run()):
        assert qnag.Molecule.from_pyscf(solved).hf_energy == pytest.approx(solved.e_tot, abs=1e-8)
    assert not qnag.Molecule.from_pyscf(molecule.RKS().run()).is_hartree_fock
    with pytest.warns(UserWarning, match="did not converge"):
        assert not qnag.Molecule.from_pyscf(molecule.RHF().run(max_cycle=1)).is_hartree_fock
    local = molecule.RHF().run()
    local.mo_coeff[:, :2] = lo.Boys(molecule, local.mo_coeff[:, :2]).kernel()
    assert qnag.Molecule.from_pyscf(local).is_hartree_fock
    cell = pyscf.pbc.gto.M(atom="He 0 0 0", a=3 * np.eye(3), basis="6-31g", verbose=0)
    for other, cause in [
        (molecule.RHF().PCM(), "solvent"),
        (cell.RHF(), "periodic"),
        (molecule.GHF().run(), "RHF or ROHF"),
    ]:
        with pytest.raises(qnag.InputError, match=cause):
            qnag.Molecule.from_pyscf(other)


def test_a_file_may_have_comments_and_no_constant_but_not_lack_its_end():
    solved = calculation("Li 0 0 0; H 0 0 1.6")
    lines = Path(dumped(solved)).read_text().splitlines(keepends=True)
    done = run("minimize", write("f", "! LiH\n# sto-3g\n" + "".join(lines[:-1])), "--json")
    assert json.loads(done.stdout)["hf_energy"] == pytest.approx(solved.e_tot - solved.energy_nuc(), abs=1e-9)
    assert "no constant" in done.stderr
    for kept in range(len(lines) - 15, len(lines) - 1):
        assert "cut short" in refusal("minimize", write("f", "".join(lines[:kept])))
    dimer = write("f", "&FCI NORB=2,NELEC=2 /\n3 1 1 1 1\n3 2 2 2 2\n-1 1 2 0 0\n")
    assert result("minimize", dimer)["value"] == pytest.approx(-1)


@pytest.mark.parametrize("size", [3, 4, 5, 6])
def test_k_space_is_told_from_its_integrals(size):
    rows = [(p, q, r, (p - q + r) % size) for p, q, r in itertools.product(range(size), repeat=3)]
    for listed in (
        rows,
        {min((p, q, r, s), (r, s, p, q), (q, p, s, r), (s, r, q, p)) for p, q, r, s in rows},
    ):
        body = "".join(f"0.5 {' '.join(str(p + 1) for p in row)}\n" for row in listed)
        text = f"&FCI NORB={size},NELEC=2 /\n{body}-2 1 1 0 0\n0 0 0 0 0\n"
        assert "fourfold" in refusal("minimize", write("f", text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("IGENERAL=1 /", "spin orbitals"), ("SYMLZ=1,-1 /", "complex"), ("/\n(0.5, 0.1) 1 1 1 1", "complex")],
)
def test_other_orbitals_are_refused_by_name(text, cause):
    assert cause in refusal("minimize", write("f", f"&FCI NORB=2,NELEC=2,{text}\n"))


@pytest.mark.parametrize("name", ["by-symmetry", "natural"])
def test_angles_and_checkpoints_of_format_2_keep_their_meaning(name):
    folder = ROOT / "tests/formats/format-2" / f"molecule-{name}"
    stored = json.loads((folder / "result.json").read_text())
    file = write("f", json.loads((folder / "checkpoint.json").read_text())["settings"]["observable"]["text"])
    again = result(
        "minimize", file, "--frozen", int(name != "natural"), "--init", folder / "result.json", "--steps", 0
    )
    assert again["value"] == pytest.approx(stored["value"], abs=1e-9)
    Path("run").mkdir()
    write("run/checkpoint.json", (folder / "checkpoint.json").read_text())
    assert result("resume", "run")["value"] == pytest.approx(stored["value"], abs=1e-7)
