from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from . import _core

# A letter as (weight, has X, has Z) parts. Those after Z are projectors: on |0>, |1>, |+>, |->, |+i> and |-i>.
_PARTS = {"I": [(1.0, 0, 0)], "X": [(1.0, 1, 0)], "Y": [(1.0, 1, 1)], "Z": [(1.0, 0, 1)]} | {
    letter: [(0.5, 0, 0), (weight, x, z)]
    for letters, x, z in [("01", 0, 1), ("+-", 1, 0), ("rl", 1, 1)]
    for letter, weight in zip(letters, [0.5, -0.5], strict=True)
}


class Observable:
    """A real sum of Pauli products, from pairs such as `(0.5, {0: "X", 3: "Z"})`."""

    def __init__(self, terms: Iterable[tuple[complex, Mapping[int, str]]]) -> None:
        sums: dict[tuple[int, int], complex] = {(0, 0): 0}
        for weight, letters in terms:
            products = [(complex(weight), 0, 0)]
            for qubit, letter in letters.items():
                if letter not in _PARTS or not 0 <= qubit < 62:
                    raise _core.InputError(
                        f"{letter!r} on qubit {qubit} is not a Pauli letter on a qubit from 0 to 61"
                    )
                products = [
                    (w * part, x | has_x << int(qubit), z | has_z << int(qubit))
                    for w, x, z in products
                    for part, has_x, has_z in _PARTS[letter]
                ]
            for w, x, z in products:
                sums[x, z] = sums.get((x, z), 0) + w
        largest = max(map(abs, sums.values()))
        if not all(abs(w.imag) <= 1e-10 * largest for w in sums.values()):
            raise _core.InputError("the observable is not Hermitian: a coefficient is not a real number")
        self._core = _core.Observable(
            [(w.real, x, z) for (x, z), w in sums.items() if w != 0 or len(sums) == 1]
        )

    @classmethod
    def parse(cls, text: str) -> Observable:
        """From terms such as "0.5 X0 Z3", a line each or joined by + and -, or OpenFermion's or Qiskit's printout."""
        observable = cls.__new__(cls)
        observable._core = _core.Observable.parse(text.removeprefix("\ufeff"))
        return observable

    @classmethod
    def from_qiskit(cls, operator: Any) -> Observable:
        """From anything that an Estimator takes as one observable. A label's rightmost letter is qubit 0."""
        from .qiskit.convert import convert_observable

        return convert_observable(operator)

    @property
    def qubits(self) -> int:
        return self._core.qubits

    def ground_energy(self) -> float | None:
        """The lowest eigenvalue over all states, or None where finding it would take long."""
        return _core.ground_energy(self._core)

    def __str__(self) -> str:
        return self._core.text()

    def __repr__(self) -> str:
        return f"Observable.parse({str(self).strip()!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Observable.parse, (str(self),)


def as_observable(observable: Observable | str) -> Observable:
    return Observable.parse(observable) if isinstance(observable, str) else observable
