"""Qiskit's objects as qnag's. Never through OpenQASM, which Qiskit writes wrongly for some circuits."""

from __future__ import annotations

import itertools
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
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
    ParameterExpression,
    Reset,
)
from qiskit.circuit.library import (
    CCZGate,
    Initialize,
    PauliEvolutionGate,
    PermutationGate,
    UnitaryGate,
    get_standard_gate_name_mapping,
)
from qiskit.primitives.containers import ObservablesArray
from qiskit.quantum_info import Clifford, SparseObservable, SparsePauliOp
from qiskit.transpiler.passes import HighLevelSynthesis

from .. import _core
from ..circuit import Circuit
from ..observable import Observable
from .angles import angle_node

_RENAMED = {"global_phase": "gphase", "rcccx": "rc3x", "c3sx": "c3sqrtx"}
_TABLE_GATES = {
    gate.base_class: _RENAMED.get(name, name)
    for name, gate in get_standard_gate_name_mapping().items()
    if _core.gate_shape(_RENAMED.get(name, name))
}
_MOST_EXACT_EVOLUTION_QUBITS = 7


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
    if isinstance(operation, PauliEvolutionGate):
        return True
    is_composite = (
        getattr(operation, "base_class", None) in (Gate, Instruction) and operation.definition is not None
    )
    return is_composite and any(_holds_evolution(item.operation) for item in operation.definition.data)


class _Converter:
    def __init__(self, source: QuantumCircuit) -> None:
        self.target = Circuit(source.num_qubits)
        self.core = self.target._core
        self.nodes = {
            parameter: self.target.parameter(parameter.name)._node for parameter in source.parameters
        }
        self.touched: set[int] = set()

    def gate(
        self, name: str, qubits: list[int], angles: list[Any], place: _Place, inverse: bool = False
    ) -> None:
        nodes = [angle_node(angle, self.target, self.nodes) for angle in angles]
        self.core.add_gate(name, qubits, nodes, place.controls, inverse)
        self.touched.update(qubits)

    def circuit(self, source: QuantumCircuit, place: _Place) -> None:
        qubits = dict(zip(source.qubits, place.qubits, strict=True))
        bits = dict(zip(source.clbits, place.bits, strict=True))
        if source.global_phase != 0:
            self.gate("gphase", [], [source.global_phase], place)
        for item in source.data:
            inner = _Place([qubits[q] for q in item.qubits], [bits[b] for b in item.clbits], place.controls)
            if isinstance(item.operation, IfElseOp):
                self.if_else(item.operation, bits, inner)
            else:
                self.instruction(item.operation, inner)

    def instruction(self, operation: Any, place: _Place) -> None:
        """It goes by its class, since a custom gate may have any name."""
        table_name = _TABLE_GATES.get(getattr(operation, "base_class", None))
        is_open = (
            isinstance(operation, ControlledGate) and operation.ctrl_state != 2**operation.num_ctrl_qubits - 1
        )
        if table_name and not is_open:
            self.gate(table_name, place.qubits, operation.params, place)
        elif isinstance(operation, Measure):
            self.core.measure(place.qubits[0], place.bits[0])
        elif isinstance(operation, Reset):
            if place.qubits[0] in self.touched:
                self.core.reset(place.qubits[0])
        elif isinstance(operation, ForLoopOp):
            indices, variable, body = operation.params
            for index in indices:
                self.circuit(
                    body.assign_parameters({variable: index}, strict=False) if variable else body, place
                )
        elif not isinstance(operation, Barrier | Delay):
            first = len(self.core)
            self.composite(operation, place)
            written_on = [*place.qubits, *(qubit for qubit, _ in place.controls)]
            if 0 < len(written_on) <= 2 and not place.bits and not isinstance(operation, Initialize):
                self.core.mark_as_one_gate(first, written_on)

    def composite(self, operation: Any, place: _Place) -> None:
        if isinstance(operation, PauliEvolutionGate):
            self.evolution(operation, place)
        elif (
            isinstance(operation, ControlledGate)
            and not isinstance(operation, CCZGate)  # noise follows its standard definition
            and operation.num_qubits == operation.num_ctrl_qubits + operation.base_gate.num_qubits
            and operation.base_gate.base_class in _TABLE_GATES
            # CU has a fourth angle, its phase, which its base gate cannot hold.
            and _core.gate_shape(_TABLE_GATES[operation.base_gate.base_class])
            == (len(operation.params), operation.base_gate.num_qubits)
        ):
            self.instruction(operation.base_gate, place.under(operation))
        elif isinstance(operation, AnnotatedOperation) and _holds_evolution(operation.base_op):
            self.annotated(operation.base_op, operation.modifiers, place)
        elif isinstance(operation, AnnotatedOperation | Clifford | PermutationGate):
            holder = QuantumCircuit(operation.num_qubits)
            holder.append(operation, holder.qubits)
            self.circuit(HighLevelSynthesis(qubits_initially_zero=False)(holder), place)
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

    def evolution(self, gate: PauliEvolutionGate, place: _Place) -> None:
        """exp(-i t H) exactly, as Qiskit's reference primitives compute it, and not by the gate's product formula."""
        parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
        parts = [
            SparsePauliOp.from_sparse_observable(p) if isinstance(p, SparseObservable) else p for p in parts
        ]
        operator = SparsePauliOp.sum(parts)
        if all(a.commutes(b) for a, b in itertools.combinations(operator.paulis, 2)):
            self.rotations(operator, gate.params[0], place)
        elif gate.num_qubits <= _MOST_EXACT_EVOLUTION_QUBITS and operator.coeffs.dtype != object:
            energies, basis = np.linalg.eigh(operator.to_matrix())
            self.instruction(UnitaryGate(basis.conj().T), place)
            self.rotations(
                SparsePauliOp.from_operator(np.diag(energies), atol=1e-14, rtol=0), gate.params[0], place
            )
            self.instruction(UnitaryGate(basis), place)
        else:
            warnings.warn(
                f"{gate.label} has terms that do not commute: it runs by its product formula", stacklevel=2
            )
            self.circuit(gate.definition, place)

    def rotations(self, operator: SparsePauliOp, time: Any, place: _Place) -> None:
        free = replace(place, controls=())  # the basis changes cancel where the controls are not met
        for letters, indices, weight in operator.to_sparse_list():
            angle = 2 * (weight if isinstance(weight, ParameterExpression) else float(weight.real)) * time
            qubits = [place.qubits[i] for i in indices]
            native = f"r{letters.lower()}"
            if not qubits:
                self.gate("gphase", [], [-angle / 2], place)
            elif _core.gate_shape(native) == (1, len(qubits)):
                self.gate(native, qubits, [angle], place)
            else:
                turns = [
                    ({"X": "h", "Y": "sx"}[p], [q]) for p, q in zip(letters, qubits, strict=True) if p != "Z"
                ]
                ladder = turns + [("cx", [q, qubits[-1]]) for q in qubits[:-1]]
                for name, on in ladder:
                    self.gate(name, on, [], free)
                self.gate("rz", qubits[-1:], [angle], place)
                for name, on in reversed(ladder):
                    self.gate(name, on, [], free, inverse=True)


def convert_circuit(source: QuantumCircuit) -> Circuit:
    converter = _Converter(source)
    in_registers = [bit for register in source.cregs for bit in register] == list(source.clbits)
    for name, size in (
        [(r.name, r.size) for r in source.cregs] if in_registers else [("c", source.num_clbits)]
    ):
        converter.core.add_register(name, size)
    converter.circuit(source, _Place(list(range(source.num_qubits)), list(range(source.num_clbits))))
    return converter.target


def convert_observable(operator: Any) -> Observable:
    if isinstance(operator, SparsePauliOp):
        operator = dict(operator.simplify(atol=0, rtol=0).to_list())
    elif not isinstance(operator, Mapping) or not all(isinstance(label, str) for label in operator):
        operator = ObservablesArray.coerce(operator)[()]
    return Observable(
        (w, {q: p for q, p in enumerate(reversed(label)) if p != "I"}) for label, w in operator.items()
    )
