"""PennyLane's tapes as qnag's circuits. Every angle becomes an input, so one plan serves a whole training run."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from pennylane.measurements import ExpectationMP

from . import _core
from ._readouts import Readouts
from ._values import Array, Hardware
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


def broken_up(operation: Any) -> Any:
    """An operation that has only a matrix is broken up as one."""
    if operation.has_matrix and not operation.has_decomposition:
        return [qml.QubitUnitary(operation.matrix(), operation.wires)]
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
def circuit_of(qubits: int, gates: tuple[Gate, ...]) -> Circuit:
    core = _core.Circuit(qubits)
    for gate in gates:
        append_gate(core, gate, [core.add_input("") for _ in range(gate.angles)])
    return Circuit._wrap(core)


Terms = tuple[tuple[complex, tuple[tuple[int, str], ...]], ...]


@functools.lru_cache(maxsize=4)  # each holds its state vectors
def readouts_of(
    qubits: int, gates: tuple[Gate, ...], observables: tuple[Terms, ...], hardware: Hardware
) -> Readouts:
    converted = [Observable((weight, dict(letters)) for weight, letters in terms) for terms in observables]
    return Readouts(circuit_of(qubits, gates), converted, hardware=hardware)


def pauli_sentence(observable: Any) -> Any:
    if observable.pauli_rep is not None:
        return observable.pauli_rep
    return qml.pauli_decompose(qml.matrix(observable), wire_order=observable.wires, pauli=True)


def is_pauli_expectation(measurement: Any) -> bool:
    """Whether it is the expectation of a Pauli sum, or of a matrix small enough to be written as one."""
    observable = measurement.obs
    if not isinstance(measurement, ExpectationMP) or observable is None:
        return False
    return observable.pauli_rep is not None or (observable.has_matrix and len(observable.wires) <= 4)


class Job:
    """One tape: its gates, and a row of angles for each member of its batch. Wire 0 is the highest qubit."""

    def __init__(self, tape: Any) -> None:
        self.tape = tape
        self.wires = list(tape.wires) or [0]
        self._qubits = {wire: len(self.wires) - 1 - i for i, wire in enumerate(self.wires)}
        self.gates = tuple(self._gate(operation) for operation in tape.operations)
        self.data = [np.asarray(angle, float) for operation in tape.operations for angle in operation.data]
        self.rows: Array = np.zeros((tape.batch_size or 1, len(self.data)))
        for column, angle in enumerate(self.data):
            self.rows[:, column] = angle

    def _gate(self, operation: Any) -> Gate:
        gate = gate_of(operation, self._qubits.__getitem__)
        if gate is None:
            raise qml.exceptions.DeviceError(
                f"qnag.qubit cannot run {operation.name} until the tape is preprocessed"
            )
        return gate

    def _terms(self, observable: Any) -> Terms:
        return tuple(
            (complex(w), tuple((self._qubits[wire], p) for wire, p in word.items()))
            for word, w in pauli_sentence(observable).items()
        )

    def readouts(self, hardware: Hardware) -> Readouts:
        return readouts_of(
            len(self.wires), self.gates, tuple(self._terms(m.obs) for m in self.tape.measurements), hardware
        )

    def states(self, with_phase: bool) -> Any:
        """With an axis for each wire, after one for the batch if there is one."""
        circuit = circuit_of(len(self.wires), self.gates)._core
        states = np.stack([_core.amplitudes(circuit, row, with_phase) for row in self.rows])
        return states.reshape(states.shape[: self.tape.batch_size is not None] + (2,) * len(self.wires))
