"""PennyLane's exact measurements as readouts of one simulation, and the arithmetic that follows them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pennylane as qml
import scipy.sparse
from pennylane.devices import qubit, qubit_mixed
from pennylane.measurements import ExpectationMP, ProbabilityMP, StateMP, VarianceMP
from pennylane.ops.qubit.observables import BasisStateProjector

from .. import _core
from .._recent import Recent
from ..observable import Observable
from ..simulator_options import SimulatorOptions
from .channels import density_matrix
from .tensors import complex_of, is_complex, is_plain, plain

MAX_PAULI_WIRES = 2  # a matrix up to this width is measured as a Pauli sum, which has a light cone
MAX_VARIANCE_TERMS = 64  # the square of n terms has up to n^2
FEW_TERMS = 16  # a longer sum is cached by its identity, since hashing it would be slow
# Up to this width, reading 4^n Pauli products on a GPU is quicker than fetching its state.
MAX_GPU_MATRIX_WIRES = 4

# Readouts are cached because compiled calls are looked up by the identity of their readouts.
_AMPLITUDES = _core.Output.amplitudes()
_probabilities = functools.lru_cache(maxsize=64)(_core.Output.probabilities)
_paulis = functools.lru_cache(maxsize=64)(_core.Output.paulis)
_LONG_SUMS: Recent[tuple[Any, _core.Observable]] = Recent(16)
_MATRICES: Recent[Any] = Recent(16)

Reading = Callable[[Any], Any]  # computes one measurement from the call's values


@functools.lru_cache(maxsize=4096)
def _pauli_sum(terms: tuple[tuple[complex, tuple[tuple[int, str], ...]], ...]) -> _core.Observable:
    return Observable((weight, dict(letters)) for weight, letters in terms)._core


def _require_hermitian(matrix: Any, name: str) -> None:
    if not abs(matrix - matrix.conj().T).max() <= 1e-6 * abs(matrix).max():
        raise qml.exceptions.DeviceError(f"qnag.qubit cannot measure {name}, which is not Hermitian")


def pauli_sentence(observable: Any) -> Any:
    if observable.pauli_rep is not None:
        return observable.pauli_rep
    matrix = plain(qml.matrix(observable))
    _require_hermitian(matrix, observable.name)
    if not matrix.any():
        return qml.pauli.PauliSentence()
    # PennyLane drops weights below 1e-8, so the matrix is scaled until that is below its rounding.
    scale = 2.0 ** (24 - np.frexp(np.abs(matrix).max())[1])
    scaled = qml.pauli_decompose(
        matrix * scale, wire_order=observable.wires, pauli=True, check_hermitian=False
    )
    return qml.pauli.PauliSentence({word: weight.real / scale for word, weight in scaled.items()})


def _is_sparse(observable: Any) -> bool:
    parts = getattr(observable, "operands", None) or (
        [observable.base] if hasattr(observable, "base") else []
    )
    return isinstance(observable, qml.SparseHamiltonian) or any(map(_is_sparse, parts))


def _has_hermitian_parts(observable: Any) -> bool:
    if isinstance(observable, qml.ops.SProd):
        return not is_complex(observable.scalar) and _has_hermitian_parts(observable.base)
    if isinstance(observable, qml.ops.Prod) and observable.has_overlapping_wires:
        return False
    return all(map(_has_hermitian_parts, getattr(observable, "operands", ())))


def _weighted_sum(weights: Sequence[Any], readings: Sequence[Reading]) -> Reading:
    def read(values: Any) -> Any:
        return sum(weight * each(values) for weight, each in zip(weights, readings, strict=True))

    return read


class Measured:
    """Collects what measurements need of the state. Pauli sums come first in the call's values."""

    def __init__(self, qubit_of: Mapping[Any, int], options: SimulatorOptions, is_noisy: bool) -> None:
        on_gpu, self._noise = options.device != "cpu", options.noise
        self._on_gpu, self._is_noisy = on_gpu, is_noisy
        self._qubit_of = qubit_of
        self._max_pauli_wires = MAX_GPU_MATRIX_WIRES if on_gpu else MAX_PAULI_WIRES
        self.readouts: list[_core.Observable] = []
        self.outputs: dict[_core.Output, int] = {}  # with each one's first column after the sums
        self._state_columns = 0

    def add(self, measurement: Any) -> Reading:
        observable = measurement.obs
        if observable is None and isinstance(measurement, ProbabilityMP):
            return self._outcomes(measurement.wires or self._qubit_of)
        if observable is not None and isinstance(measurement, ExpectationMP):
            return self._expectation(observable)
        sentence = observable and isinstance(measurement, VarianceMP) and observable.pauli_rep
        if sentence and len(sentence) <= MAX_VARIANCE_TERMS and all(map(is_plain, sentence.values())):
            mean = self._mean(sentence)
            square = self._mean({word: np.real(weight) for word, weight in (sentence @ sentence).items()})
            return lambda values: square(values) - mean(values) ** 2
        return self._from_state(measurement)

    def state(self) -> Reading:
        """Reads the state, with an axis for each wire, or the density matrix under noise, with two. A batch's axis comes first."""
        if self._is_noisy:
            return self._density_matrix(self._qubit_of)
        qubits = len(self._qubit_of)
        parts = self._columns(_AMPLITUDES, 2 * 2**qubits)
        return lambda values: complex_of(parts(values)).reshape(tuple(values.shape[:-1]) + (2,) * qubits)

    def in_state_order(self, measurement: Any) -> Any:
        return measurement.map_wires({wire: i for i, wire in enumerate(self._qubit_of)})

    def _density_matrix(self, wires: Any) -> Reading:
        if "readout=" in self._noise or '"readout"' in self._noise:
            raise _core.InputError(
                "qnag.qubit takes this measurement from a density matrix, which the readout error in noise= cannot "
                "reach; use a BitFlip before the measurement in place of that error"
            )
        expectations = self._columns(_paulis(self._qubits(wires)), 4 ** len(wires))
        return lambda values: density_matrix(expectations(values), len(wires))

    def _from_state(self, measurement: Any) -> Reading:
        is_local = type(measurement) is not StateMP and 0 < len(measurement.wires) <= MAX_GPU_MATRIX_WIRES
        if self._is_noisy or (self._on_gpu and is_local):
            wires = measurement.wires or self._qubit_of
            state, measure = self._density_matrix(wires), qubit_mixed.measure
            standard = measurement.map_wires({wire: i for i, wire in enumerate(wires)})
        else:
            state, measure, standard = self.state(), qubit.measure, self.in_state_order(measurement)
        return lambda values: measure(standard, state(values), is_state_batched=values.ndim > 1)

    def _columns(self, readout: _core.Output, width: int, column: int | None = None) -> Reading:
        if readout not in self.outputs:
            self.outputs[readout] = self._state_columns
            self._state_columns += width

        def read(values: Any) -> Any:
            first = len(self.readouts) + self.outputs[readout]
            if column is not None:
                return _column(values, first + column)
            return values if values.shape[-1] == width else values[..., first : first + width]

        return read

    def _qubits(self, wires: Any) -> tuple[int, ...]:
        """The first wire is the highest bit of an index."""
        return tuple(self._qubit_of[wire] for wire in wires)[::-1]

    def _outcomes(self, wires: Any, outcome: int | None = None) -> Reading:
        return self._columns(_probabilities(self._qubits(wires)), 2 ** len(wires), outcome)

    def _pauli_sum(self, sentence: Any) -> _core.Observable:
        qubit_of = self._qubit_of
        return _pauli_sum(
            tuple(
                (complex(w), tuple((qubit_of[q], p) for q, p in word.items())) for word, w in sentence.items()
            )
        )

    def _mean(self, sentence: Any) -> Reading:
        if len(sentence) <= FEW_TERMS:
            self.readouts.append(self._pauli_sum(sentence))
        else:  # the entry keeps the sentence alive, so no other can take its id
            key = id(sentence), self._qubit_of
            self.readouts.append(_LONG_SUMS.get(key, lambda: (sentence, self._pauli_sum(sentence)))[1])
        return functools.partial(_column, column=len(self.readouts) - 1)

    def _expectation(self, observable: Any) -> Reading:
        sentence = observable.pauli_rep
        if sentence is not None and all(map(is_plain, sentence.values())):
            return self._mean(sentence)
        if sentence is not None:
            first, weights = len(self.readouts), qml.math.real(qml.math.stack(list(sentence.values())))
            self.readouts += [self._pauli_sum({word: 1}) for word in sentence]
            return lambda values: (values[..., first : first + len(sentence)] * weights).sum(-1)
        if isinstance(observable, qml.ops.SProd) and _has_hermitian_parts(observable):
            return _weighted_sum([observable.scalar], [self._expectation(observable.base)])
        if isinstance(observable, qml.ops.Sum) and _has_hermitian_parts(observable):
            return _weighted_sum([1] * len(observable), [*map(self._expectation, observable.operands)])
        if not all(map(is_plain, observable.data)):
            return self._from_state(ExpectationMP(observable))
        if isinstance(observable, BasisStateProjector) and len(observable.wires) > self._max_pauli_wires:
            return self._outcomes(
                observable.wires, int("".join(str(int(bit)) for bit in observable.data[0]), 2)
            )
        return self._matrix_mean(observable)

    def _matrix_mean(self, observable: Any) -> Reading:
        if _is_sparse(observable) or not observable.has_matrix:
            if not observable.has_sparse_matrix:
                return self._from_state(ExpectationMP(observable))
            matrix = scipy.sparse.csr_array(observable.sparse_matrix())
            key = [array.tobytes() for array in (matrix.indptr, matrix.indices, matrix.data)]
        else:
            matrix = np.asarray(observable.matrix(), complex)
            key = [matrix.tobytes()]
            if len(observable.wires) <= self._max_pauli_wires:
                return self._mean(
                    _MATRICES.get((observable.wires.labels, *key), lambda: pauli_sentence(observable))
                )
        if self._is_noisy:
            dense = matrix.toarray() if hasattr(matrix, "toarray") else matrix
            _require_hermitian(dense, observable.name)
            density, size = self._density_matrix(observable.wires), len(dense)
            return lambda values: _trace_with(density(values).reshape(*values.shape[:-1], size**2), dense)
        qubits = self._qubits(observable.wires)

        def make() -> _core.Output:
            rows = scipy.sparse.csr_array(matrix, dtype=complex)
            _require_hermitian(rows, observable.name)
            return _core.Output.matrix(
                qubits, rows.indptr.astype(np.int64), rows.indices.astype(np.int32), rows.data
            )

        return self._columns(_MATRICES.get((qubits, matrix.dtype, *key), make), 1, 0)


def _trace_with(flat_density: Any, matrix: Any) -> Any:
    weights = qml.math.convert_like(matrix.T.ravel() + 0j, flat_density)
    return qml.math.real((flat_density * weights).sum(-1))


def _column(values: Any, column: int) -> Any:
    return values[column] if values.ndim == 1 else values[:, column]
