"""A tape whose angles are Autograd's or PyTorch's tensors, run as a few differentiable calls.

PennyLane then never splits a batch, builds a Jacobian or shifts a parameter.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from autograd.tracer import isbox
from pennylane.devices.qubit import measure
from pennylane.measurements import ExpectationMP, ProbabilityMP, VarianceMP

from . import _autograd_call
from ._derivatives import Quantities
from ._quantities import (
    Amplitudes,
    Probabilities,
    SparseExpectations,
    WithConstants,
    sparse_matrices,
    z_strings,
)
from ._readouts import Readouts
from ._tapes import (
    Layout,
    Terms,
    has_differentiated_data,
    is_pauli_expectation,
    needs_phase,
    pauli_sentence,
    readouts_of,
    states_of,
)
from ._values import Hardware

MOST_PROBABILITY_WIRES = 8  # k wires take 2^k readouts
MOST_MATRIX_ENTRIES = 2**24  # a loaded state meets Pauli sums as sparse matrices
MOST_VARIANCE_TERMS = 64  # the square of n terms has up to n^2


def is_traced(value: Any) -> bool:
    """Whether a framework is following it, to differentiate or to map over it."""
    return bool(isbox(value)) or qml.math.get_interface(value) == "torch"


def _is_sparse(observable: Any) -> bool:
    parts = getattr(observable, "operands", None) or (
        [observable.base] if hasattr(observable, "base") else []
    )
    return isinstance(observable, qml.SparseHamiltonian) or any(map(_is_sparse, parts))


def loads_state(tape: Any) -> bool:
    """Whether it begins with a state that is better copied in than made of gates, of which k wires take 2^k."""
    first = tape.operations[0] if tape.operations else None
    if not isinstance(first, qml.StatePrep) or first.is_sparse:
        return False
    return (
        has_differentiated_data(first)
        or first.batch_size is not None
        or len(first.wires) + 4 >= len(tape.wires)
    )


class FromPauliSums(NamedTuple):
    """A measurement that is a function of these sums' expectations, which come on a last axis."""

    sums: list[Terms]
    result: Callable[[Any], Any]


class TracedJob(Layout):
    """The circuit's inputs are the angles that differ by row, then the other traced ones, then the constants."""

    def __init__(self, tape: Any, interface: str, hardware: Hardware) -> None:
        self._loads_state = bool(tape.operations) and isinstance(tape.operations[0], qml.StatePrep)
        super().__init__(tape, skipped=int(self._loads_state))
        self._interface, self._hardware = interface, hardware
        angles = [angle for operation in self.operations for angle in operation.data]
        by_row: list[int] = []
        traced: list[int] = []
        constant: list[int] = []
        for index, angle in enumerate(angles):
            (by_row if getattr(angle, "ndim", 0) else traced if is_traced(angle) else constant).append(index)
        self._order = (*by_row, *traced, *constant)
        self._rows = self._stacked([angles[index] for index in by_row], (tape.batch_size or 1,))
        self._shared = self._stacked([angles[index] for index in traced], ())
        self._constants = np.array([angles[index] for index in constant], float)

    def _stacked(self, angles: list[Any], shape: tuple[int, ...]) -> Any:
        """Angles of one shape, side by side on a last axis, in double precision."""
        if self._interface == "autograd":
            return qml.numpy.array(angles, float).T if angles else np.zeros((*shape, 0))
        import torch

        tensors = [torch.as_tensor(angle) for angle in angles]
        return torch.stack(tensors, -1).double() if angles else torch.zeros(*shape, 0, dtype=torch.float64)

    def _run(self, quantities: Quantities, rows: Any = None) -> Any:
        bound, rows = WithConstants(quantities, self._constants), self._rows if rows is None else rows
        if self._interface == "autograd":
            values = _autograd_call.run(bound, rows, self._shared)
        else:
            from . import _torch_call

            place = (rows if rows.numel() else self._shared).device
            values = _torch_call.run(bound, rows.to(place), self._shared.to(place))
        return values[0] if self.tape.batch_size is None else values

    def _readouts(self, observables: tuple[Terms, ...]) -> Readouts:
        return readouts_of(
            len(self.wires), self.gates, observables, self._hardware, self._order, self._rows.shape[1]
        )

    def _amplitudes(self) -> Amplitudes:
        qubits = len(self.wires)
        if not self._loads_state:
            return Amplitudes(states_of(qubits, self.gates, needs_phase(self.tape), self._order))
        # The cotangent of the start is that of the end, taken through the inverse circuit, phase and all.
        backward = tuple(gate._replace(inverse=not gate.inverse) for gate in reversed(self.gates))
        owners = [(-place, own) for place, gate in enumerate(self.gates) for own in range(gate.angles)]
        backward_index = {owner: index for index, owner in enumerate(sorted(owners))}
        order = tuple(backward_index[owners[index]] for index in self._order)
        return Amplitudes(
            states_of(qubits, self.gates, True, self._order, True),
            functools.partial(states_of, qubits, backward, True, order, True),
            2 * 2**qubits,
        )

    def _rows_with_start(self) -> Any:
        """Each row's angles, and then the parts of the state that it loads, if it loads one."""
        if not self._loads_state:
            return self._rows
        start = self.tape.operations[0].state_vector(wire_order=self.wires)
        start = qml.math.cast(qml.math.reshape(start, (-1, 2 ** len(self.wires))), "complex128")
        parts = qml.math.stack([qml.math.real(start), qml.math.imag(start)], axis=-1)
        parts = qml.math.reshape(parts, (len(parts), -1))
        every_row = qml.math.concatenate([parts] * (len(self._rows) // len(parts)))
        return qml.math.concatenate([self._rows, every_row], axis=1)

    @functools.cached_property
    def _state(self) -> Any:
        parts = self._run(self._amplitudes(), self._rows_with_start())
        state = parts[..., 0::2] + 1j * parts[..., 1::2]
        return qml.math.reshape(state, (*state.shape[:-1], *(2,) * len(self.wires)))

    def _sparse_means(self, matrices: list[Any]) -> Any:
        return self._run(SparseExpectations(self._amplitudes(), matrices), self._rows_with_start())

    def _means(self, sums: tuple[Terms, ...]) -> Any:
        if self._loads_state:
            return self._sparse_means(sparse_matrices(len(self.wires), sums))
        return self._run(self._readouts(sums))

    def _from_pauli_sums(self, measurement: Any) -> FromPauliSums | None:
        observable = measurement.obs
        if observable is None or _is_sparse(observable):
            return None
        sentence = observable.pauli_rep
        if has_differentiated_data(observable):
            if sentence is None or not isinstance(measurement, ExpectationMP):
                return None
            weights = qml.math.real(qml.math.stack(list(sentence.values())))
            words = [self.terms({word: 1}) for word in sentence]
            return FromPauliSums(words, lambda means: qml.math.sum(means * weights, axis=-1))
        if is_pauli_expectation(measurement):
            return FromPauliSums([self.terms(pauli_sentence(observable))], lambda means: means[..., 0])
        if isinstance(measurement, VarianceMP) and sentence and len(sentence) <= MOST_VARIANCE_TERMS:
            square = tuple((weight.real, word) for weight, word in self.terms(sentence @ sentence))
            return FromPauliSums(
                [self.terms(sentence), square], lambda means: means[..., 1] - means[..., 0] ** 2
            )
        return None

    def _other_result(self, measurement: Any) -> Any:
        wires = measurement.wires or self.wires
        is_plain = isinstance(measurement, ProbabilityMP) and measurement.obs is None
        if is_plain and not self._loads_state and len(wires) <= MOST_PROBABILITY_WIRES:
            qubits = tuple(self.qubits[wire] for wire in wires)
            return self._run(Probabilities(self._readouts(z_strings(qubits)), len(qubits)))
        if isinstance(measurement, ExpectationMP) and _is_sparse(measurement.obs):
            matrix = measurement.obs.sparse_matrix(wire_order=self.wires)
            return self._sparse_means([matrix])[..., 0]
        standard = measurement.map_wires({wire: i for i, wire in enumerate(self.wires)})
        return measure(standard, self._state, is_state_batched=self.tape.batch_size is not None)

    def results(self) -> list[Any]:
        forms = [self._from_pauli_sums(measurement) for measurement in self.tape.measurements]
        sums = tuple(terms for form in forms if form for terms in form.sums)
        if self._loads_state and sum(map(len, sums)) * 2 ** len(self.wires) > MOST_MATRIX_ENTRIES:
            return [self._other_result(measurement) for measurement in self.tape.measurements]
        means = self._means(sums) if sums else np.zeros(0)
        results, first = [], 0
        for measurement, form in zip(self.tape.measurements, forms, strict=True):
            if form is None:
                results.append(self._other_result(measurement))
            else:
                results.append(form.result(means[..., first : first + len(form.sums)]))
                first += len(form.sums)
        return results


def can_trace(tape: Any) -> bool:
    """The weights of a sum of sparse matrices are left to parameter shift."""
    return not tape.shots and not any(
        _is_sparse(m.obs) and has_differentiated_data(m.obs) for m in tape.measurements
    )
