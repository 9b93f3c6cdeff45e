from __future__ import annotations

import cmath
import itertools
import math
import numbers
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core
from ._converters import converter, converter_for

if TYPE_CHECKING:
    from pennylane.operation import Operator
    from qiskit.quantum_info import SparsePauliOp

ObservableLike: TypeAlias = "Observable | str | SparsePauliOp | Operator"
Product = tuple[tuple[int, str], ...]

# A letter as a sum of Pauli letters. Those after Z are projectors: on |0>, |1>, |+>, |->, |+i> and |-i>.
_PARTS = {letter: [(1.0, letter)] for letter in "IXYZ"} | {
    letter: [(0.5, "I"), (weight, pauli)]
    for letters, pauli in [("01", "Z"), ("+-", "X"), ("rl", "Y")]
    for letter, weight in zip(letters, [0.5, -0.5], strict=True)
}


def _expand(letters: Mapping[int, str]) -> list[tuple[float, Product]]:
    for qubit, letter in letters.items():
        if letter not in _PARTS or not hasattr(qubit, "__index__") or not 0 <= qubit < _core.MAX_QUBITS:
            raise _core.InputError(
                f"{letter!r} on qubit {qubit!r} is not a Pauli letter on a qubit from 0 to {_core.MAX_QUBITS - 1}"
            )
    factors = sorted((int(qubit), letter) for qubit, letter in letters.items() if letter != "I")
    if all(letter in "XYZ" for _, letter in factors):
        return [(1.0, tuple(factors))]
    choices = [[(weight, qubit, pauli) for weight, pauli in _PARTS[letter]] for qubit, letter in factors]
    return [
        (math.prod(weight for weight, _, _ in choice), tuple((q, p) for _, q, p in choice if p != "I"))
        for choice in itertools.product(*choices)
    ]


class Observable:
    """A real sum of Pauli products, from pairs such as `(0.5, {0: "X", 3: "Z"})`.

    Observables add, subtract and scale, and a number stands for that multiple of the identity. Two are equal if
    they have the same weights, in any order.
    """

    __array_ufunc__ = None  # so that a NumPy number on the left defers to this class

    def __init__(self, terms: Iterable[tuple[complex, Mapping[int, str]]]) -> None:
        sums: dict[Product, complex] = {(): 0}
        for weight, letters in terms:
            for share, product in _expand(letters):
                sums[product] = sums.get(product, 0) + share * complex(weight)
        if not all(map(cmath.isfinite, sums.values())):
            raise _core.InputError("a coefficient of the observable is not a finite number")
        largest = max(map(abs, sums.values()))
        if not all(abs(w.imag) <= 1e-10 * largest for w in sums.values()):
            raise _core.InputError("the observable is not Hermitian: a coefficient is not a real number")
        kept = {product: w.real for product, w in sums.items() if w != 0} or {(): 0.0}
        self._core = _core.Observable(
            [(w, "".join(p for _, p in product), [q for q, _ in product]) for product, w in kept.items()]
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
        converted: Observable = converter("qiskit", "observable")(operator)
        return converted

    @classmethod
    def from_pennylane(cls, operator: Any) -> Observable:
        """From an operator whose wires are whole numbers. Wire w is qubit w."""
        converted: Observable = converter("pennylane", "observable")(operator)
        return converted

    @property
    def terms(self) -> list[tuple[float, dict[int, str]]]:
        """As the constructor takes them."""
        return [(w, dict(zip(qubits, letters, strict=True))) for w, letters, qubits in self._core.terms()]

    @property
    def qubits(self) -> int:
        """One more than the highest qubit that a term names."""
        return self._core.qubits

    def ground_energy(self) -> float | None:
        """The lowest eigenvalue over all states, or None where finding it would take long."""
        return _core.ground_energy(self._core)

    def __add__(self, other: Observable | float) -> Observable:
        if isinstance(other, numbers.Real):
            return Observable([*self.terms, (float(other), {})])
        return Observable(self.terms + other.terms) if isinstance(other, Observable) else NotImplemented

    def __mul__(self, factor: float) -> Observable:
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        return Observable((float(factor) * weight, letters) for weight, letters in self.terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Observable:
        return -1.0 * self

    def __sub__(self, other: Observable | float) -> Observable:
        return self + -other

    def __rsub__(self, other: float) -> Observable:
        return -self + other

    def __truediv__(self, divisor: float) -> Observable:
        return Observable((weight / divisor, letters) for weight, letters in self.terms)

    def _weights(self) -> frozenset[tuple[float, Product]]:
        return frozenset((weight, tuple(letters.items())) for weight, letters in self.terms if weight != 0)

    def __eq__(self, other: object) -> bool:
        return self._weights() == other._weights() if isinstance(other, Observable) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._weights())

    def __str__(self) -> str:
        return self._core.text()

    def __repr__(self) -> str:
        return f"Observable.parse({str(self).strip()!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Observable.parse, (str(self),)


def as_observable(observable: ObservableLike) -> Observable:
    if isinstance(observable, Observable):
        return observable
    if isinstance(observable, str):
        return Observable.parse(observable)
    if convert := converter_for(observable, "observable"):
        converted: Observable = convert(observable)
        return converted
    raise TypeError(
        "an observable is a qnag.Observable, text such as 'Z0 Z1', or an operator of Qiskit or PennyLane, "
        f"not {type(observable).__name__}"
    )
