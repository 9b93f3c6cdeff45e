from __future__ import annotations

import functools
import operator
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from .circuit import Circuit
from .observable import Observable

Frozen = int | Sequence[int] | None


def _listed(frozen: Frozen) -> list[int]:
    if frozen is None:
        return []
    if isinstance(frozen, int | np.integer):
        if not 0 <= frozen <= 10_000:
            raise _core.InputError(f"frozen is {frozen}, but must be a number of orbitals")
        return [*range(frozen)]
    return [*map(operator.index, frozen)]


class Molecule:
    """Electrons in real orbitals that both spins share, from their integrals. `two_electron` is (pq|rs).

    The orbitals are sorted by their occupation in the Hartree-Fock state, and then by their energy. Of n orbitals, number
    p is qubit p with spin up, and qubit n + p with spin down. `spin` is the number of unpaired electrons. `frozen` is a
    number of the lowest orbitals or a list of any, each of which stays full or empty.
    """

    def __init__(
        self,
        one_electron: ArrayLike,
        two_electron: ArrayLike,
        electrons: int,
        *,
        spin: int | None = None,
        constant: float = 0.0,
        frozen: Frozen = None,
    ) -> None:
        if np.iscomplexobj(one_electron) or np.iscomplexobj(two_electron):
            raise _core.InputError("the integrals are complex, but must be real")
        one, two = (np.ascontiguousarray(array, float) for array in (one_electron, two_electron))
        if one.shape != one.shape[:1] * 2 or two.shape != one.shape * 2:
            raise _core.InputError(
                f"the integrals have the shapes {one.shape} and {two.shape}, not (n, n) and (n, n, n, n)"
            )
        mirrored = [(one, one.T), (two, two.transpose(1, 0, 2, 3)), (two, two.transpose(2, 3, 0, 1))]
        if not all(np.allclose(*pair, rtol=0, atol=1e-6) for pair in mirrored):
            raise _core.InputError(
                "the integrals must be finite and symmetric, in the chemists' order (pq|rs)"
            )
        self._set(
            _core.Molecule(constant, one, two, electrons, electrons % 2 if spin is None else spin), frozen
        )

    def _set(self, core: _core.Molecule, frozen: Frozen) -> None:
        listed = _listed(frozen)
        self._core = core.freeze(listed) if listed else core

    @classmethod
    def from_fcidump(cls, path: str | os.PathLike[str], *, frozen: Frozen = None) -> Molecule:
        """From a file of integrals, as PySCF, Psi4 and Molpro write it."""
        molecule = cls.__new__(cls)
        molecule._set(_core.Molecule.read(os.fspath(path)), frozen)
        return molecule

    @classmethod
    def from_pyscf(cls, calculation: Any, *, frozen: Frozen = None) -> Molecule:
        """From an RHF or ROHF calculation that has been run. `frozen` counts the orbitals as PySCF does."""
        from pyscf import ao2mo

        if getattr(calculation, "mo_coeff", None) is None:
            raise _core.InputError("give a calculation that has been run, such as pyscf.M(...).RHF().run()")
        orbitals, core_matrix = np.asarray(calculation.mo_coeff), calculation.get_hcore()
        occupations, listed = np.asarray(calculation.mo_occ), _listed(frozen)
        if (
            orbitals.ndim != 2
            or len(orbitals) != calculation.mol.nao_nr() > 0
            or set(occupations) - {0, 1, 2}
        ):
            raise _core.InputError("the orbitals must be those of RHF or ROHF, which both spins share")
        for p in listed:
            if not 0 <= p < len(occupations) or occupations[p] == 1:
                raise _core.InputError(
                    f"orbital {p} cannot be frozen, since it is neither a full one nor an empty one"
                )
        # Empty orbitals are dropped before their integrals are made. A sign that follows from the orbital alone keeps a
        # parameter's meaning from one geometry to the next.
        kept = [p for p in np.argsort(-occupations, kind="stable") if occupations[p] > 0 or p not in listed]
        if len(kept) > _core.MOST_ORBITALS:
            raise _core.InputError(
                f"a molecule has at most {_core.MOST_ORBITALS} orbitals, not {len(kept)}; freeze empty ones"
            )
        orbitals = orbitals[:, kept]
        orbitals = orbitals * np.where(np.geomspace(1, 0.3, len(orbitals)) @ orbitals < 0, -1, 1)
        source = calculation.mol if calculation._eri is None else calculation._eri
        return cls(
            orbitals.T @ core_matrix @ orbitals,
            ao2mo.restore(1, ao2mo.full(source, orbitals), len(kept)),
            int(occupations.sum()),
            spin=int((occupations == 1).sum()),
            constant=calculation.energy_nuc(),
            frozen=[kept.index(p) for p in listed if p in kept],
        )

    @property
    def orbitals(self) -> int:
        """How many are not frozen. Each takes two qubits."""
        return self._core.orbitals

    @property
    def electrons(self) -> int:
        """How many are in those orbitals."""
        return self._core.electrons

    @property
    def spin(self) -> int:
        """The number of unpaired electrons."""
        return self._core.spin

    @property
    def hf_energy(self) -> float:
        """The energy of the Hartree-Fock state."""
        return self._core.hf_energy

    @functools.cached_property
    def hamiltonian(self) -> Observable:
        """By Jordan and Wigner's mapping, in hartrees, with the constant energy."""
        observable = Observable.__new__(Observable)
        observable._core = self._core.hamiltonian()
        return observable

    def hartree_fock(self) -> Circuit:
        """The circuit that prepares that state."""
        return Circuit._wrap(self._core.hartree_fock())

    def excitations(self, *, symmetry: bool = True) -> list[tuple[list[int], list[int]]]:
        """Those of `uccsd`, as the occupied and the empty qubits that `Circuit.excite` takes."""
        return self._core.excitations(symmetry)

    def uccsd(self, *, symmetry: bool = True) -> Circuit:
        """At zeros it is the Hartree-Fock state. With `symmetry` it keeps that state's spatial symmetry, and is shorter."""
        return Circuit._wrap(self._core.uccsd(symmetry))

    def to_fcidump(self) -> str:
        """The text of its FCIDUMP."""
        return self._core.__getstate__()

    def __repr__(self) -> str:
        return f"<Molecule of {self.electrons} electrons, {self.spin} unpaired, in {self.orbitals} orbitals>"
