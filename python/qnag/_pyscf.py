"""A PySCF calculation as a molecule, in that calculation's own orbitals."""

from __future__ import annotations

import math
import warnings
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
    arrays = (np.ascontiguousarray(array, float) for array in (one, ao2mo.restore(1, two, len(one))))
    return _core.Molecule(float(constant), *arrays, [*map(int, start)], is_hartree_fock)


def _require_size(orbitals: int) -> None:
    if orbitals > _core.MOST_ORBITALS:
        raise _core.InputError(
            f"a molecule has at most {_core.MOST_ORBITALS} orbitals, not {orbitals}; freeze empty ones"
        )


def _frozen_around(occupations: Any, electrons: int, orbitals: int) -> list[int]:
    """Those outside the active space that PySCF's CASCI would take."""
    core, odd = divmod(int(occupations.sum()) - electrons, 2)
    order = np.argsort(-occupations, kind="stable").tolist()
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
        if not 0 <= p < len(occupations) or occupations[p] == 1:
            raise _core.InputError(
                f"orbital {p} cannot be frozen, since it is neither a full one nor an empty one"
            )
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
    """The number of unpaired electrons, which `fix_spin_` may set above that of `nelecas`."""
    spin_squared = getattr(cas.fcisolver, "ss_value", None)
    if spin_squared is None:
        return abs(cas.nelecas[0] - cas.nelecas[1])
    return round(math.sqrt(1 + 4 * spin_squared)) - 1


def _from_cas(cas: Any) -> _core.Molecule:
    if hasattr(cas, "max_cycle_macro") and cas.ci is None:
        raise _core.InputError("this CASSCF has not been run, so it has no orbitals of its own")
    if hasattr(cas, "max_cycle_macro") and not cas.converged:
        warnings.warn("the CASSCF did not converge; qnag uses its orbitals as they are", stacklevel=4)
    _require_size(cas.ncas)
    one, constant = cas.get_h1eff()
    start = _core.in_first_orbitals(cas.ncas, int(sum(cas.nelecas)), _spin_of(cas))
    active = slice(cas.ncore, cas.ncore + cas.ncas)
    molecule = _molecule(constant, one, cas.get_h2eff(cas.mo_coeff[:, active]), start, True)
    if (
        not cas._scf.converged
        or hasattr(cas._scf, "xc")
        or abs(molecule.hf_energy - cas._scf.e_tot) > SAME_ENERGY
    ):
        molecule = molecule.with_best_start(False)
    wanted = getattr(cas.fcisolver, "wfnsym", None)
    if wanted is None or not cas.mol.symmetry:
        return molecule
    # A linear molecule's labels end in those of D2h or C2v.
    labels = symm.label_orb_symm(cas.mol, cas.mol.irrep_id, cas.mol.symm_orb, cas.mo_coeff[:, active])
    irrep = symm.irrep_name2id(cas.mol.groupname, wanted) if isinstance(wanted, str) else wanted
    return molecule.with_irrep([int(label) % 10 for label in labels], int(irrep) % 10)


def molecule_of(calculation: Any, frozen: list[int], active: tuple[int, int] | None) -> _core.Molecule:
    _refuse_other_hamiltonians(calculation)
    if not hasattr(calculation, "ncas"):
        return _from_scf(calculation, frozen, active)
    if frozen or active is not None:
        raise _core.InputError(
            "a CASCI or CASSCF has its own active space, so frozen and active do not apply"
        )
    return _from_cas(calculation)
