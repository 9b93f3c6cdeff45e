"""A PySCF calculation as a molecule, in that calculation's own orbitals."""

from __future__ import annotations

import math
import warnings
from collections import Counter
from typing import Any

import numpy as np
from pyscf import ao2mo, symm

from . import _core

SAME_ENERGY = 1e-6


def _refuse_other_hamiltonians(calculation: Any) -> None:
    for part in (calculation, getattr(calculation, "_scf", None)):
        if getattr(part, "with_solvent", None) is not None:
            raise _core.InputError("this calculation has a solvent, whose reaction field qnag cannot follow")
    if hasattr(getattr(calculation, "mol", None), "lattice_vectors"):
        raise _core.InputError("this calculation is of a periodic cell, but qnag takes molecules")
    if getattr(calculation, "mo_coeff", None) is None or not hasattr(calculation, "get_hcore"):
        raise _core.InputError(
            "give an SCF, CASCI or CASSCF calculation that has been run, such as pyscf.M(...).RHF().run()"
        )
    if np.iscomplexobj(calculation.mo_coeff):
        raise _core.InputError("the orbitals are complex, but must be real, as those of RHF or ROHF are")
    if np.ndim(calculation.mo_coeff) != 2 or len(calculation.mo_coeff) != calculation.mol.nao_nr() > 0:
        raise _core.InputError("the orbitals must be those of RHF or ROHF, which both spins share")


def _has_converged(scf: Any) -> bool:
    if not scf.converged and scf.e_tot:
        warnings.warn(
            "the SCF did not converge; qnag uses its orbitals as they are, but they are not Hartree-Fock's",
            stacklevel=5,
        )
    return bool(scf.converged)


def _molecule(constant: float, one: Any, two: Any, start: Any, is_hartree_fock: bool) -> _core.Molecule:
    if np.iscomplexobj(one):
        raise _core.InputError("the integrals are complex, but must be real")
    one, two = (np.ascontiguousarray(array, float) for array in (one, ao2mo.restore(1, two, len(one))))
    return _core.Molecule(float(constant), one, two, [*map(int, start)], is_hartree_fock)


def _require_size(orbitals: int) -> None:
    if orbitals > _core.MAX_ORBITALS:
        raise _core.InputError(
            f"a molecule has at most {_core.MAX_ORBITALS} orbitals, not {orbitals}; freeze empty ones"
        )


def _frozen_around(occupations: Any, electrons: int, orbitals: int) -> list[int]:
    """Those outside the active space that PySCF's CASCI would take."""
    core, odd = divmod(int(occupations.sum()) - electrons, 2)
    order: list[int] = np.argsort(-occupations, kind="stable").tolist()
    if (
        odd
        or core < 0
        or not 0 < orbitals <= len(order) - core
        or occupations[order[core + orbitals :]].any()
    ):
        raise _core.InputError(
            f"an active space of {electrons} electrons in {orbitals} orbitals does not fit this calculation, which has "
            f"{occupations.sum():g} in {len(order)}"
        )
    return order[:core] + order[core + orbitals :]


def _from_scf(scf: Any, frozen: list[int], active: tuple[int, int] | None) -> _core.Molecule:
    occupations = np.asarray(scf.mo_occ)
    if occupations.ndim != 1 or set(occupations) - {0, 1, 2}:
        raise _core.InputError("the orbitals must be those of RHF or ROHF, with 2, 1 or 0 electrons in each")
    frozen = frozen if active is None else _frozen_around(occupations, *active)
    for p in frozen:
        if not 0 <= p < len(occupations):
            raise _core.InputError(
                f"orbital {p} cannot be frozen, since the orbitals are 0 to {len(occupations) - 1}"
            )
        if occupations[p] == 1:
            raise _core.InputError(f"orbital {p} cannot be frozen, since it holds an unpaired electron")
    # Empty orbitals are dropped before their integrals are made.
    kept = [p for p, electrons in enumerate(occupations) if electrons > 0 or p not in frozen]
    _require_size(len(kept))
    orbitals = np.asarray(scf.mo_coeff)[:, kept]
    if (
        getattr(scf, "with_df", None) is not None
        and hasattr(scf.with_df, "ao2mo")
        and not getattr(scf, "only_dfj", False)
    ):
        two = scf.with_df.ao2mo(orbitals)
    else:
        two = ao2mo.full(scf.mol if scf._eri is None else scf._eri, orbitals)
    is_dft = hasattr(scf, "xc")
    whole = _molecule(
        scf.energy_nuc(), orbitals.T @ scf.get_hcore() @ orbitals, two, occupations[kept], _has_converged(scf)
    )
    is_own_state = abs(whole.hf_energy - scf.e_tot) < SAME_ENERGY
    if not is_own_state and not is_dft:  # the orbitals may have been replaced, as by natural ones
        own = scf.energy_tot(scf.make_rdm1(scf.mo_coeff, scf.mo_occ))
        if abs(whole.hf_energy - own) > SAME_ENERGY:
            raise _core.InputError(
                f"this {type(scf).__name__} has a term beyond the molecule's integrals, such as a dispersion correction: "
                f"its determinant has the energy {own:.8f}, but they give {whole.hf_energy:.8f}"
            )
    molecule = whole.freeze([kept.index(p) for p in frozen if p in kept])
    return molecule if is_own_state else molecule.with_best_start(False)


def _spin_of(cas: Any) -> int:
    """The number of unpaired electrons, which the solver may set apart from that of `nelecas`."""
    spin_squared = getattr(cas.fcisolver, "ss_value", None)
    if spin_squared is not None:
        return round(math.sqrt(1 + 4 * spin_squared)) - 1
    spin = getattr(cas.fcisolver, "spin", None)
    return abs(int(cas.nelecas[0] - cas.nelecas[1] if spin is None else spin))


def _with_wfnsym(molecule: _core.Molecule, cas: Any, orbitals: Any) -> _core.Molecule:
    """A linear molecule's labels end in those of D2h or C2v, which is all that UCCSD keeps."""
    wanted, group = cas.fcisolver.wfnsym, cas.mol.groupname
    labels = symm.label_orb_symm(cas.mol, cas.mol.irrep_id, cas.mol.symm_orb, orbitals)
    irrep = symm.irrep_name2id(group, wanted) if isinstance(wanted, str) else wanted
    molecule = molecule.with_irrep([int(label) % 10 for label in labels], int(irrep) % 10)
    excess: Counter[str] = Counter()  # of each x orbital's electrons over its y partner's
    for label, electrons in zip(labels, molecule.start, strict=True):
        name = symm.irrep_id2name(group, label)
        if group in ("Dooh", "Coov") and name[-1] in "xy":
            excess[name[:-1]] += electrons if name[-1] == "x" else -electrons
    if any(excess.values()):
        warnings.warn(
            f"qnag follows wfnsym only within {'D2h' if group == 'Dooh' else 'C2v'}, so it may find a lower state with "
            "another angular momentum, such as a Delta state for a Sigma one",
            stacklevel=5,
        )
    return molecule


def _from_cas(cas: Any) -> _core.Molecule:
    if hasattr(cas, "max_cycle_macro") and cas.ci is None:
        raise _core.InputError("this CASSCF has not been run, so it has no orbitals of its own")
    if hasattr(cas, "max_cycle_macro") and not cas.converged:
        warnings.warn("the CASSCF did not converge; qnag uses its orbitals as they are", stacklevel=4)
    if "StateSpecific" in type(cas.fcisolver).__name__:
        warnings.warn(
            "qnag finds the lowest state in these orbitals, and not the one of state_specific_", stacklevel=4
        )
    _require_size(cas.ncas)
    one, constant = cas.get_h1eff()
    start = _core.in_first_orbitals(cas.ncas, int(sum(cas.nelecas)), _spin_of(cas))
    orbitals = cas.mo_coeff[:, cas.ncore : cas.ncore + cas.ncas]
    integrals = constant, one, cas.get_h2eff(orbitals)

    def is_scfs_own(molecule: _core.Molecule) -> bool:
        scf = cas._scf
        return bool(
            scf.converged and not hasattr(scf, "xc") and abs(molecule.hf_energy - scf.e_tot) < SAME_ENERGY
        )

    molecule = _molecule(*integrals, start, False)
    if not is_scfs_own(molecule):
        molecule = molecule.with_best_start(True)
    molecule = _molecule(*integrals, molecule.start, is_scfs_own(molecule))
    has_wfnsym = cas.mol.symmetry and getattr(cas.fcisolver, "wfnsym", None) is not None
    return _with_wfnsym(molecule, cas, orbitals) if has_wfnsym else molecule


def molecule_of(calculation: Any, frozen: list[int], active: tuple[int, int] | None) -> _core.Molecule:
    _refuse_other_hamiltonians(calculation)
    if not hasattr(calculation, "ncas"):
        return _from_scf(calculation, frozen, active)
    if frozen or active is not None:
        raise _core.InputError(
            "a CASCI or CASSCF has its own active space, so frozen and active do not apply"
        )
    return _from_cas(calculation)
