from __future__ import annotations

import copy
import functools
import operator
import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from .circuit import Circuit
from .observable import Observable

Frozen = int | Sequence[int] | None
Active = tuple[int, int] | None


def _listed(frozen: Frozen) -> list[int]:
    if frozen is None:
        return []
    if isinstance(frozen, int | np.integer):
        if not 0 <= frozen <= 10_000:
            raise _core.InputError(f"frozen is {frozen}, but must be a number of orbitals")
        return [*range(frozen)]
    return [*map(operator.index, frozen)]


def _pair(active: Active, frozen: Frozen) -> Active:
    if active is None:
        return None
    if frozen is not None:
        raise _core.InputError("active settles which orbitals are frozen, so frozen does not apply")
    if np.shape(active) != (2,):
        raise _core.InputError(
            f"active is {active!r}, but must be the electrons and the orbitals, as in (6, 6)"
        )
    return operator.index(active[0]), operator.index(active[1])


def _active_part(core: _core.Molecule, frozen: Frozen, active: Active) -> _core.Molecule:
    listed = _listed(frozen)
    if pair := _pair(active, frozen):
        listed = core.outside_active_space(*pair)
    elif isinstance(frozen, int | np.integer):
        listed = core.lowest_orbitals(len(listed))
    return core.freeze(listed) if listed else core


def _observable(core: _core.Observable) -> Observable:
    observable = Observable.__new__(Observable)
    observable._core = core
    return observable


class Molecule:
    """Electrons in real orbitals that both spins share, from their integrals. `two_electron` is (pq|rs).

    The orbitals keep their order and their signs. Of n orbitals, number p is qubit p with spin up, and qubit n + p with
    spin down. `spin` is the number of unpaired electrons. `frozen` is a number of the lowest orbitals or a list of any,
    each of which stays full or empty. `active` is the electrons and the orbitals that are not frozen, such as (6, 6).
    """

    _has_scf_signs = False

    def __init__(
        self,
        one_electron: ArrayLike,
        two_electron: ArrayLike,
        electrons: int,
        *,
        spin: int | None = None,
        constant: float = 0.0,
        frozen: Frozen = None,
        active: Active = None,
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
        start = _core.in_first_orbitals(len(one), electrons, electrons % 2 if spin is None else spin)
        whole = _core.Molecule(constant, one, two, start, False).with_best_start(True)
        self._core = _active_part(whole, frozen, active)

    @classmethod
    def from_fcidump(
        cls, path: str | os.PathLike[str], *, frozen: Frozen = None, active: Active = None
    ) -> Molecule:
        """From a file of integrals, as PySCF, Psi4 and Molpro write it. `frozen` counts its orbitals from 0."""
        whole, notes = _core.Molecule.read(os.fspath(path))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        molecule = cls.__new__(cls)
        molecule._core = _active_part(whole, frozen, active)
        return molecule

    @classmethod
    def from_pyscf(cls, calculation: Any, *, frozen: Frozen = None, active: Active = None) -> Molecule:
        """From an RHF or ROHF calculation that has been run, or the active space of a CASCI or CASSCF. `frozen` counts the orbitals as PySCF does."""
        from ._pyscf import molecule_of

        molecule = cls.__new__(cls)
        molecule._core = molecule_of(calculation, _listed(frozen), _pair(active, frozen))
        molecule._has_scf_signs = True
        return molecule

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
        """The energy of the determinant that circuits start from."""
        return self._core.hf_energy

    @property
    def is_hartree_fock(self) -> bool:
        """Whether that determinant is the Hartree-Fock state, which it is not in natural or local orbitals."""
        return self._core.is_hartree_fock

    @property
    def occupations(self) -> list[int]:
        """The electrons that it has in each orbital."""
        return self._core.start

    @functools.cached_property
    def hamiltonian(self) -> Observable:
        """By Jordan and Wigner's mapping, in hartrees, with the constant energy."""
        return _observable(self._core.hamiltonian())

    @functools.cached_property
    def spin_squared(self) -> Observable:
        """The total spin S², whose value is S (S + 1)."""
        return _observable(self._core.spin_squared())

    def starting_from(self, occupations: Sequence[int]) -> Molecule:
        """The same molecule with another starting determinant, which has 2, 1 or 0 electrons in each orbital."""
        if sorted(occupations) != sorted(self.occupations):
            raise _core.InputError(
                f"occupations is {[*occupations]}, but must be {self.occupations} in any order"
            )
        other = copy.copy(self)
        other._core = self._core.starting_from([*map(int, occupations)])
        return other

    def hartree_fock(self) -> Circuit:
        """The circuit that prepares the starting determinant."""
        return Circuit._wrap(self._core.hartree_fock())

    def excitations(self, *, symmetry: bool = True) -> list[tuple[list[int], list[int]]]:
        """Those of `uccsd`, as the occupied and the empty qubits that `Circuit.excite` takes."""
        return self._core.excitations(symmetry)

    def uccsd(self, *, symmetry: bool = True, layers: int = 1) -> Circuit:
        """At zeros it is the starting determinant. With `symmetry` it keeps that state's spatial symmetry, and is shorter."""
        return Circuit._wrap(self._core.uccsd(symmetry, layers))

    def to_fcidump(self) -> str:
        """The text of its FCIDUMP."""
        return self._core.fcidump()

    def __repr__(self) -> str:
        return f"<Molecule of {self.electrons} electrons, {self.spin} unpaired, in {self.orbitals} orbitals>"
