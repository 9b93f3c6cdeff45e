"""PennyLane's tapes as qnag's circuits. Every angle becomes an input, so one plan serves a whole training run."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
import scipy.linalg
from autograd.tracer import isbox
from pennylane.measurements import DensityMatrixMP, ExpectationMP, StateMP

from . import _core
from ._readouts import Readouts
from ._values import NOTHING, Array, Hardware
from .circuit import Circuit
from .observable import Observable

GATES = {
    "PauliX": "x", "PauliY": "y", "PauliZ": "z", "Hadamard": "h", "S": "s", "T": "t", "SX": "sx",
    "RX": "rx", "RY": "ry", "RZ": "rz", "PhaseShift": "p", "U1": "p", "U2": "u2", "U3": "u",
    "CNOT": "cx", "CY": "cy", "CZ": "cz", "CH": "ch", "SWAP": "swap", "Toffoli": "ccx", "CSWAP": "cswap",
    "CRX": "crx", "CRY": "cry", "CRZ": "crz", "ControlledPhaseShift": "cp",
    "IsingXX": "rxx", "IsingYY": "ryy", "IsingZZ": "rzz",
    "Rot": "Rot", "GlobalPhase": "GlobalPhase", "Identity": "Identity",
}  # fmt: skip


class Gate(NamedTuple):
    name: str
    qubits: tuple[int, ...]
    angles: int
    controls: tuple[tuple[int, bool], ...] = ()
    inverse: bool = False


def gate_of(operation: Any, qubit_of: Any = hash) -> Gate | None:
    """The operation as one of qnag's gates with modifiers, or None if PennyLane must break it up."""
    if operation.name in GATES:
        return Gate(GATES[operation.name], tuple(map(qubit_of, operation.wires)), len(operation.data))
    is_adjoint = isinstance(operation, qml.ops.Adjoint)
    base = (
        gate_of(operation.base, qubit_of) if is_adjoint or isinstance(operation, qml.ops.Controlled) else None
    )
    if base is None:
        return None
    if is_adjoint:
        return base._replace(inverse=not base.inverse)
    controls = zip(map(qubit_of, operation.control_wires), map(bool, operation.control_values), strict=True)
    return base._replace(controls=(*base.controls, *controls))


def has_differentiated_data(operator: Any) -> bool:
    return any(
        isbox(value) or (qml.math.get_interface(value) == "torch" and value.requires_grad)
        for value in operator.data
    )


@functools.lru_cache(maxsize=8)
def walsh_matrix(qubits: int) -> Array:
    """Entry (s, x) is 2^-qubits (-1)^(s.x)."""
    return np.asarray(scipy.linalg.hadamard(2**qubits) / 2**qubits)


def _plain(matrix: Any) -> Any:
    """Its numbers, out of any framework's tensor."""
    return np.asarray(qml.math.unwrap([matrix])[0])


def _is_hermitian(matrix: Any) -> bool:
    return np.allclose(matrix, matrix.conj().T)


def _not_a_gate(operation: Any) -> Any:
    return qml.exceptions.DeviceError(f"qnag.qubit cannot apply {operation.name}, which is not a gate")


def _in_eigenbasis(generator: Any, time: Any) -> list[Any]:
    """exp(-i t H) as V exp(-i t D) V*, so that t enters rotations alone and has their gradient."""
    if has_differentiated_data(generator):
        raise qml.exceptions.DeviceError(
            "qnag.qubit cannot train the weights of an evolution whose terms do not commute"
        )
    wires, matrix = generator.wires, _plain(qml.matrix(generator))
    if not _is_hermitian(matrix):
        raise _not_a_gate(generator)
    energies, basis = np.linalg.eigh(matrix)
    weights = walsh_matrix(len(wires)) @ energies
    turns = [
        qml.MultiRZ(2 * weights[subset] * time, [w for bit, w in enumerate(wires[::-1]) if subset >> bit & 1])
        for subset in range(1, len(weights))
    ]
    return [
        qml.QubitUnitary(basis.conj().T, wires),
        qml.GlobalPhase(weights[0] * time),
        *turns,
        qml.QubitUnitary(basis, wires),
    ]


def broken_up(operation: Any) -> Any:
    """An operation that has only a matrix is broken up as one."""
    if isinstance(operation, qml.StatePrep) and operation.is_sparse:
        return [qml.StatePrep(operation.data[0].toarray().ravel(), operation.wires)]
    if isinstance(operation, qml.ops.Evolution) and not operation.has_decomposition:
        return _in_eigenbasis(operation.base, operation.data[0])
    if isinstance(operation, qml.Projector | qml.Hermitian):  # their decompositions are not of gates
        raise _not_a_gate(operation)
    if operation.has_matrix and not operation.has_decomposition:
        matrix = operation.matrix()
        numbers = _plain(matrix)
        if not np.allclose(numbers @ numbers.conj().swapaxes(-1, -2), np.eye(numbers.shape[-1]), atol=1e-6):
            raise _not_a_gate(operation)
        return [qml.QubitUnitary(matrix, operation.wires)]
    return operation.decomposition()


def append_gate(core: _core.Circuit, gate: Gate, nodes: list[int]) -> None:
    name, on, _, controls, inverse = gate
    if name == "Rot":
        for axis, node in list(zip(["rz", "ry", "rz"], nodes, strict=True))[:: -1 if inverse else 1]:
            core.add_gate(axis, on, [node], controls, inverse)
    elif name == "GlobalPhase":  # PennyLane's is exp(-i t)
        core.add_gate("gphase", [], nodes, controls, not inverse)
    elif name != "Identity":
        core.add_gate(name, on, nodes, controls, inverse)


@functools.lru_cache(maxsize=16)
def circuit_of(qubits: int, gates: tuple[Gate, ...], order: tuple[int, ...] = ()) -> Circuit:
    """Its inputs are the gates' angles, in turn or in the given order."""
    core = _core.Circuit(qubits)
    indices = range(sum(gate.angles for gate in gates))
    node_of = {index: core.add_input("") for index in order or indices}
    nodes = map(node_of.__getitem__, indices)
    for gate in gates:
        append_gate(core, gate, [next(nodes) for _ in range(gate.angles)])
    return Circuit._wrap(core)


Terms = tuple[tuple[complex, tuple[tuple[int, str], ...]], ...]


@functools.lru_cache(maxsize=4)  # each holds its state vectors
def readouts_of(
    qubits: int,
    gates: tuple[Gate, ...],
    observables: tuple[Terms, ...],
    hardware: Hardware,
    order: tuple[int, ...] = (),
    row_inputs: int | None = None,
) -> Readouts:
    converted = [Observable((weight, dict(letters)) for weight, letters in terms) for terms in observables]
    return Readouts(circuit_of(qubits, gates, order), converted, row_inputs, hardware)


@functools.lru_cache(maxsize=4)
def states_of(
    qubits: int,
    gates: tuple[Gate, ...],
    with_phase: bool,
    order: tuple[int, ...] = (),
    loads_state: bool = False,
) -> _core.States:
    return _core.States(circuit_of(qubits, gates, order)._core, with_phase, loads_state)


def run_states(
    states: _core.States, angles: Array, starts: Array = NOTHING, cotangents: Array = NOTHING
) -> Array:
    """For each row, the parts of its amplitudes, or with cotangents its gradient."""
    flat = states.run(
        len(angles), *(np.ascontiguousarray(array, float) for array in (angles, starts, cotangents))
    )
    return flat.reshape(len(angles), len(flat) // len(angles))


def needs_phase(tape: Any) -> bool:
    """Whether it returns the state itself. A density matrix, which PennyLane derives from that class, has none."""
    return any(isinstance(m, StateMP) and not isinstance(m, DensityMatrixMP) for m in tape.measurements)


def pauli_sentence(observable: Any) -> Any:
    if observable.pauli_rep is not None:
        return observable.pauli_rep
    matrix = _plain(qml.matrix(observable))
    if not _is_hermitian(matrix):
        raise qml.exceptions.DeviceError(
            f"qnag.qubit cannot measure {observable.name}, which is not Hermitian"
        )
    # PennyLane drops weights below 1e-8, so the matrix is scaled until that is below its rounding.
    scale = 2.0 ** (24 - np.frexp(np.abs(matrix).max())[1])
    scaled = qml.pauli_decompose(
        matrix * scale, wire_order=observable.wires, pauli=True, check_hermitian=False
    )
    return qml.pauli.PauliSentence({word: weight.real / scale for word, weight in scaled.items()})


def is_pauli_expectation(measurement: Any) -> bool:
    """Whether it is the expectation of a Pauli sum, or of a matrix small enough to be written as one."""
    observable = measurement.obs
    if not isinstance(measurement, ExpectationMP) or observable is None:
        return False
    return observable.pauli_rep is not None or (observable.has_matrix and len(observable.wires) <= 4)


class Layout:
    """One tape's gates on qnag's qubits. Wire 0 is the highest qubit."""

    def __init__(self, tape: Any, skipped: int = 0) -> None:
        self.tape = tape
        self.wires = list(tape.wires) or [0]
        self.qubits = {wire: len(self.wires) - 1 - i for i, wire in enumerate(self.wires)}
        self.operations = tape.operations[skipped:]
        self.gates = tuple(map(self._gate, self.operations))

    def _gate(self, operation: Any) -> Gate:
        gate = gate_of(operation, self.qubits.__getitem__)
        if gate is None:
            raise qml.exceptions.DeviceError(
                f"qnag.qubit cannot run {operation.name} until the tape is preprocessed"
            )
        return gate

    def terms(self, sentence: Any) -> Terms:
        return tuple(
            (complex(w), tuple((self.qubits[wire], p) for wire, p in word.items()))
            for word, w in sentence.items()
        )


class Job(Layout):
    """A tape of plain numbers, with a row of angles for each member of its batch."""

    def __init__(self, tape: Any) -> None:
        super().__init__(tape)
        self.data = [np.asarray(angle, float) for operation in tape.operations for angle in operation.data]
        self.rows: Array = np.zeros((tape.batch_size or 1, len(self.data)))
        for column, angle in enumerate(self.data):
            self.rows[:, column] = angle

    def readouts(self, hardware: Hardware) -> Readouts:
        observables = tuple(self.terms(pauli_sentence(m.obs)) for m in self.tape.measurements)
        return readouts_of(len(self.wires), self.gates, observables, hardware)

    def states(self) -> Any:
        """With an axis for each wire, after one for the batch if there is one."""
        compiled = states_of(len(self.wires), self.gates, needs_phase(self.tape))
        states = run_states(compiled, self.rows).view(complex)
        return states.reshape(states.shape[: self.tape.batch_size is not None] + (2,) * len(self.wires))
