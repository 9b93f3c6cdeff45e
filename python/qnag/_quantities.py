"""What a tape may measure, each with its values and its vector-Jacobian product."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from pennylane.pauli import PauliSentence, PauliWord

from . import _core
from ._derivatives import Quantities
from ._readouts import Readouts
from ._tapes import Terms, run_states, walsh_matrix
from ._values import Array


class WithConstants:
    """Quantities whose last shared angles are fixed."""

    def __init__(self, inner: Quantities, constants: Array) -> None:
        self._inner, self._constants = inner, constants
        self.start_parts = inner.start_parts if isinstance(inner, Amplitudes | SparseExpectations) else 0

    def values(self, rows: Array, shared: Array) -> Array:
        return self._inner.values(rows, np.concatenate([shared, self._constants]))

    def vjp(self, rows: Array, cotangents: Array, shared: Array) -> tuple[None, Array, Array]:
        _, by_row, by_shared = self._inner.vjp(rows, cotangents, np.concatenate([shared, self._constants]))
        return None, by_row, by_shared[: len(shared)]


@functools.lru_cache(maxsize=4)
def z_strings(qubits: tuple[int, ...]) -> tuple[Terms, ...]:
    """In the order of the outcomes, whose highest bit is the first qubit."""
    return tuple(
        ((1.0, tuple((qubit, "Z") for bit, qubit in enumerate(reversed(qubits)) if subset >> bit & 1)),)
        for subset in range(2 ** len(qubits))
    )


class Probabilities:
    """p(x) = 2^-k sum over s of (-1)^(x.s) <Z^s>, on k qubits."""

    def __init__(self, strings: Readouts, qubits: int) -> None:
        self._strings, self._walsh = strings, walsh_matrix(qubits)

    def values(self, rows: Array, shared: Array) -> Array:
        return np.maximum(self._strings.values(rows, shared) @ self._walsh, 0)  # rounding may pass zero

    def vjp(self, rows: Array, cotangents: Array, shared: Array) -> tuple[Array, Array, Array]:
        return self._strings.vjp(rows, cotangents @ self._walsh, shared)


class Amplitudes:
    """The real and imaginary part of each amplitude, side by side.

    Where a state is loaded, its parts are the last `start_parts` of each row, and `inverse` compiles the way back.
    """

    def __init__(
        self, states: _core.States, inverse: Callable[[], _core.States] | None = None, start_parts: int = 0
    ) -> None:
        self._states, self._inverse, self.start_parts = states, inverse, start_parts

    def _angles_and_starts(self, rows: Array, shared: Array) -> tuple[Array, Array]:
        own, starts = np.hsplit(rows, [rows.shape[1] - self.start_parts])
        return np.hstack([own, np.tile(shared, (len(rows), 1))]), starts

    def values(self, rows: Array, shared: Array) -> Array:
        return run_states(self._states, *self._angles_and_starts(rows, shared))

    def vjp(self, rows: Array, cotangents: Array, shared: Array) -> tuple[None, Array, Array]:
        angles, starts = self._angles_and_starts(rows, shared)
        slopes = run_states(self._states, angles, starts, cotangents)
        by_row, by_shared = np.hsplit(slopes, [angles.shape[1] - len(shared)])
        if self._inverse is not None:
            by_row = np.hstack([by_row, run_states(self._inverse(), angles, cotangents)])
        return None, by_row, by_shared.sum(0)


@functools.lru_cache(maxsize=2)
def sparse_matrices(qubits: int, sums: tuple[Terms, ...]) -> list[Any]:
    sentences = [PauliSentence({PauliWord(dict(word)): weight for weight, word in terms}) for terms in sums]
    return [sentence.to_mat(list(reversed(range(qubits))), format="csr") for sentence in sentences]


class SparseExpectations:
    """<psi|H|psi> for each matrix H. Its cotangent at psi is 2 H psi."""

    def __init__(self, amplitudes: Amplitudes, matrices: list[Any]) -> None:
        self._amplitudes, self._matrices = amplitudes, matrices
        self.start_parts = amplitudes.start_parts

    def _applied(self, parts: Array) -> Iterator[Array]:
        columns = np.ascontiguousarray(parts.view(complex).T)
        return (np.ascontiguousarray((matrix @ columns).T).view(float) for matrix in self._matrices)

    def values(self, rows: Array, shared: Array) -> Array:
        parts = self._amplitudes.values(rows, shared)
        return np.stack([(parts * applied).sum(1) for applied in self._applied(parts)], axis=1)

    def vjp(self, rows: Array, cotangents: Array, shared: Array) -> tuple[None, Array, Array]:
        parts = self._amplitudes.values(rows, shared)
        at_state = np.zeros_like(parts)
        for weights, applied in zip(cotangents.T, self._applied(parts), strict=True):
            at_state += 2 * weights[:, None] * applied
        return self._amplitudes.vjp(rows, at_state, shared)
