"""Qiskit's objects as qnag's. They never pass through OpenQASM, which Qiskit writes wrongly for some circuits."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    Barrier,
    ControlledGate,
    ControlModifier,
    Delay,
    ForLoopOp,
    Gate,
    IfElseOp,
    Instruction,
    InverseModifier,
    Measure,
    Reset,
)
from qiskit.circuit.library import (
    CCZGate,
    HamiltonianGate,
    Initialize,
    PauliEvolutionGate,
    PauliGate,
    PermutationGate,
    StatePreparation,
    UnitaryGate,
    get_standard_gate_name_mapping,
)
from qiskit.primitives.containers import ObservablesArray
from qiskit.quantum_info import Clifford, SparseObservable, SparsePauliOp
from qiskit.synthesis import SuzukiTrotter
from qiskit.transpiler.passes import HighLevelSynthesis

from .. import _core
from .._values import comes_from
from ..circuit import Circuit
from ..observable import Observable
from .angles import angle_node, is_trained
from .fingerprint import own_formula

_RENAMED = {"global_phase": "gphase", "rcccx": "rc3x", "c3sx": "c3sqrtx"}
_TABLE_GATES = {
    gate.base_class: _RENAMED.get(name, name)
    for name, gate in get_standard_gate_name_mapping().items()
    if _core.gate_shape(_RENAMED.get(name, name))
}
_SECONDS = {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "ps": 1e-12}


@dataclass(frozen=True)
class _Place:
    """Where an instruction acts in the outermost circuit."""

    qubits: list[int]
    bits: list[int]
    controls: tuple[tuple[int, bool], ...] = ()

    def under(self, control: Any) -> _Place:
        """The place of the base of a controlled gate or a control modifier, whose controls are the first qubits."""
        count = control.num_ctrl_qubits
        added = tuple((q, bool(control.ctrl_state >> i & 1)) for i, q in enumerate(self.qubits[:count]))
        return _Place(self.qubits[count:], [], self.controls + added)


def _holds_evolution(operation: Any) -> bool:
    if isinstance(operation, AnnotatedOperation):
        return _holds_evolution(operation.base_op)
    if isinstance(operation, PauliEvolutionGate | HamiltonianGate):
        return True
    is_composite = (
        getattr(operation, "base_class", None) in (Gate, Instruction) and operation.definition is not None
    )
    return is_composite and any(_holds_evolution(item.operation) for item in operation.definition.data)


def _loaded_amplitudes(operation: Any) -> list[Any] | None:
    """The amplitudes that the instruction prepares from zeros, or None if it is of another kind."""
    if isinstance(operation, Initialize):
        operation = operation._stateprep
    if isinstance(operation, StatePreparation):
        return (
            None if operation._inverse or operation._from_label or operation._from_int else operation.params
        )
    is_features = type(operation).__name__ == "ParameterizedInitialize" and comes_from(
        "qiskit_machine_learning", operation
    )
    return operation.params if is_features else None


def _is_controlled_table_gate(operation: Any) -> bool:
    return (
        isinstance(operation, ControlledGate)
        and not isinstance(operation, CCZGate)
        and operation.num_qubits == operation.num_ctrl_qubits + operation.base_gate.num_qubits
        and operation.base_gate.base_class in _TABLE_GATES
        # CU has a fourth angle, its phase, which its base gate cannot hold.
        and _core.gate_shape(_TABLE_GATES[operation.base_gate.base_class])
        == (len(operation.params), operation.base_gate.num_qubits)
    )


def _sums_of(operator: Any) -> list[SparsePauliOp]:
    parts = operator if isinstance(operator, list) else [operator]
    return [SparsePauliOp.from_sparse_observable(p) if isinstance(p, SparseObservable) else p for p in parts]


def _has_exact_definition(evolution: PauliEvolutionGate) -> bool:
    paulis = SparsePauliOp.sum(_sums_of(evolution.operator)).paulis
    return isinstance(evolution.synthesis, SuzukiTrotter) and len(paulis.commutes_with_all(paulis)) == len(
        paulis
    )


class _Converter:
    """Some gates run much faster in qnag's own form than by Qiskit's definitions, but noise must follow those."""

    def __init__(self, source: QuantumCircuit, follows_definitions: bool) -> None:
        self.follows_definitions = follows_definitions
        self.passed_over_definition = False
        self.target = Circuit(source.num_qubits)
        self.core = self.target._core
        self.nodes = {
            parameter: self.target.parameter(parameter.name)._node for parameter in source.parameters
        }
        self.touched: set[int] = set()

    def gate(
        self, name: str, qubits: list[int], angles: list[Any], place: _Place, inverse: bool = False
    ) -> None:
        self.core.add_gate(name, qubits, [*map(self.node, angles)], place.controls, inverse)
        self.touch(place)

    def node(self, angle: Any) -> int:
        return angle_node(angle, self.target, self.nodes)

    def touch(self, place: _Place) -> None:
        self.touched.update(place.qubits, (qubit for qubit, _ in place.controls))

    def circuit(self, source: QuantumCircuit, place: _Place) -> None:
        qubits = dict(zip(source.qubits, place.qubits, strict=True))
        bits = dict(zip(source.clbits, place.bits, strict=True))
        if source.global_phase != 0:
            self.gate("gphase", [], [source.global_phase], _Place([], [], place.controls))
        for item in source.data:
            inner = _Place([qubits[q] for q in item.qubits], [bits[b] for b in item.clbits], place.controls)
            if isinstance(item.operation, IfElseOp):
                self.if_else(item.operation, bits, inner)
            else:
                self.instruction(item.operation, inner)

    def instruction(self, operation: Any, place: _Place) -> None:
        """An instruction is recognized by its class, since a custom gate may have any name."""
        table_name = _TABLE_GATES.get(getattr(operation, "base_class", None))
        is_open = (
            isinstance(operation, ControlledGate) and operation.ctrl_state != 2**operation.num_ctrl_qubits - 1
        )
        if table_name and not is_open:
            self.gate(table_name, place.qubits, operation.params, place)
            if operation.label is not None:
                self.mark(len(self.core) - 1, operation, place)
        elif isinstance(operation, Measure):
            self.core.measure(place.qubits[0], place.bits[0])
        elif isinstance(operation, Reset):
            self.core.reset(place.qubits[0], place.qubits[0] not in self.touched)
        elif isinstance(operation, Delay):
            length = float(operation.duration) if isinstance(operation.duration, Real) else math.nan
            self.core.delay(place.qubits[0], length * _SECONDS.get(operation.unit, 1), operation.unit == "dt")
        elif isinstance(operation, ForLoopOp):
            indices, variable, body = operation.params
            for index in indices:
                self.circuit(
                    body.assign_parameters({variable: index}, strict=False) if variable else body, place
                )
        elif not isinstance(operation, Barrier):
            first = len(self.core)
            self.composite(operation, place)
            if not place.bits and not (place.controls and isinstance(operation, UnitaryGate)):
                self.mark(first, operation, place)

    def mark(self, first: int, operation: Any, place: _Place) -> None:
        """Marks the gates from number `first` on as one block, which a noise model can name."""
        label = getattr(operation, "label", None) or ""
        if isinstance(operation, PauliGate):  # Aer knows it by its letters
            label = operation.params[0]
        self.core.mark_block(first, operation.name, label, place.qubits, place.controls, False)

    def follows_definition_of(self, operation: Any) -> bool:
        is_evolution = isinstance(operation, PauliEvolutionGate)
        if not (own_formula(operation) if is_evolution else _is_controlled_table_gate(operation)):
            return False
        self.passed_over_definition = not self.follows_definitions
        return self.follows_definitions and (not is_evolution or _has_exact_definition(operation))

    def composite(self, operation: Any, place: _Place) -> None:
        amplitudes = _loaded_amplitudes(operation)
        if self.follows_definition_of(operation):
            self.circuit(operation.definition, place)
        elif amplitudes is not None and not place.controls and self.touched.isdisjoint(place.qubits):
            self.load(amplitudes, place)
        elif isinstance(operation, PauliEvolutionGate):
            self.evolution(operation.operator, operation.params[0], place)
        elif isinstance(operation, HamiltonianGate):
            self.dense_evolution(operation.params[0], operation.params[1], place)
        elif isinstance(operation, UnitaryGate):
            self.unitary(operation.params[0], place)
        elif _is_controlled_table_gate(operation) or (
            isinstance(operation, ControlledGate)
            and isinstance(operation.base_gate, UnitaryGate | HamiltonianGate)
        ):
            self.instruction(operation.base_gate, place.under(operation))
        elif isinstance(operation, AnnotatedOperation) and _holds_evolution(operation.base_op):
            self.annotated(operation.base_op, operation.modifiers, place)
        elif isinstance(operation, AnnotatedOperation | Clifford | PermutationGate):
            holder = QuantumCircuit(operation.num_qubits)
            holder.append(operation, holder.qubits)
            self.circuit(HighLevelSynthesis(qubits_initially_zero=False)(holder), place)
        elif amplitudes is not None and any(map(is_trained, amplitudes)):
            raise _core.InputError(
                "amplitudes that are parameters can be loaded only on unused qubits, with no control"
            )
        elif getattr(operation, "definition", None) is not None:
            self.circuit(operation.definition, place)
        else:
            raise _core.InputError(
                f"qnag cannot run the instruction {operation.name!r}, which has no definition"
            )

    def annotated(self, base: Any, modifiers: list[Any], place: _Place) -> None:
        """Qiskit's synthesis would put a product formula in place of an evolution. The last modifier is the outermost."""
        if not modifiers:
            return self.instruction(base, place)
        *inner, outer = modifiers
        if isinstance(outer, ControlModifier):
            return self.annotated(base, inner, place.under(outer))
        power = -1 if isinstance(outer, InverseModifier) else outer.power
        if power != int(power):
            raise _core.InputError(
                "qnag cannot raise an evolution to a fractional power: scale its time instead"
            )
        for _ in range(abs(int(power))):
            self.annotated(base if power > 0 else base.inverse(), inner, place)
        return None

    def if_else(self, operation: Any, bits: Mapping[Any, int], place: _Place) -> None:
        if not isinstance(operation.condition, tuple):
            raise _core.InputError(
                "qnag runs a condition on one bit or register, as in if_test((register, value))"
            )
        tested, value = operation.condition
        indices = [bits[bit] for bit in (tested if hasattr(tested, "__len__") else [tested])]
        if indices != list(range(indices[0], indices[0] + len(indices))):
            raise _core.InputError("the bits of a condition must be in a row")
        skip = self.core.begin_if(indices[0], len(indices), int(value), True)
        self.circuit(operation.blocks[0], place)
        if len(operation.blocks) > 1 and operation.blocks[1].data:
            test, skip = skip, self.core.begin_else()
            self.core.end_skip(test)
            self.circuit(operation.blocks[1], place)
        self.core.end_skip(skip)

    def load(self, amplitudes: list[Any], place: _Place) -> None:
        if {*map(type, amplitudes)} - {complex, float} and any(map(is_trained, amplitudes)):
            self.core.add_amplitudes(place.qubits, [*map(self.node, amplitudes)])
        else:
            state = np.array(amplitudes, complex)
            self.core.add_entries(True, place.qubits, state / (np.linalg.norm(state) or 1), [])
        self.touch(place)

    def unitary(self, matrix: Any, place: _Place) -> None:
        first = len(self.core)
        self.core.add_entries(False, place.qubits, np.ascontiguousarray(matrix, complex), place.controls)
        self.core.mark_block(first, "unitary", "", [q for q, _ in place.controls] + place.qubits, [], True)
        self.touch(place)

    def dense_evolution(self, hamiltonian: Any, time: Any, place: _Place) -> None:
        """V exp(-i t D) V*, where D is a sum of Z products."""
        energies, basis = np.linalg.eigh(hamiltonian)
        if not is_trained(time):
            return self.unitary(basis * np.exp(-1j * float(time) * energies) @ basis.conj().T, place)
        self.unitary(basis.conj().T, place)
        self.evolution(SparsePauliOp.from_operator(np.diag(energies), atol=1e-300, rtol=0), time, place)
        return self.unitary(basis, place)

    def evolution(self, operator: Any, time: Any, place: _Place) -> None:
        """exp(-i t H) exactly, as Qiskit's reference primitives compute it, and not by the gate's product formula."""
        listed = [term for part in _sums_of(operator) for term in part.to_sparse_list()]
        has_trained_weights = any(is_trained(weight) for _, _, weight in listed)
        terms = [
            (
                1.0 if has_trained_weights else complex(weight).real,
                letters,
                [place.qubits[i] for i in indices],
            )
            for letters, indices, weight in listed
        ]
        times = [weight * time for _, _, weight in listed] if has_trained_weights else [time]
        self.core.add_evolution(terms, [*map(self.node, times)], place.controls, place.qubits)
        self.touch(place)


def convert_circuit(source: QuantumCircuit, follows_definitions: bool = False) -> Circuit:
    converter = _Converter(source, follows_definitions)
    in_registers = [bit for register in source.cregs for bit in register] == list(source.clbits)
    for name, size in (
        [(r.name, r.size) for r in source.cregs] if in_registers else [("c", source.num_clbits)]
    ):
        converter.core.add_register(name, size)
    converter.circuit(source, _Place(list(range(source.num_qubits)), list(range(source.num_clbits))))
    if converter.passed_over_definition:
        make = functools.cache(functools.partial(convert_circuit, source.copy(), True))
        converter.target._for_noise = converter.core.parts, make
    return converter.target


def convert_observable(operator: Any) -> Observable:
    if isinstance(operator, SparsePauliOp):
        operator = dict(operator.simplify(atol=0, rtol=0).to_list())
    elif not isinstance(operator, Mapping) or not all(isinstance(label, str) for label in operator):
        operator = ObservablesArray.coerce(operator)[()]
    return Observable(
        (w, {q: p for q, p in enumerate(reversed(label)) if p != "I"}) for label, w in operator.items()
    )
