"""Snapshots of Qiskit's circuits and operators, which are equal only if those mean exactly the same.

They are the caches' keys. Identity would miss a change in place, and Qiskit's own equality forgives small differences
and synthesizes definitions.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    ClassicalRegister,
    Clbit,
    ControlFlowOp,
    ControlledGate,
    Delay,
    Gate,
    Instruction,
    Parameter,
    ParameterExpression,
    ParameterVectorElement,
)
from qiskit.circuit.annotated_operation import Modifier
from qiskit.circuit.library import (
    HamiltonianGate,
    Initialize,
    PauliEvolutionGate,
    StatePreparation,
    UnitaryGate,
    get_standard_gate_name_mapping,
)
from qiskit.primitives.containers import ObservablesArray
from qiskit.quantum_info import Clifford, Pauli, PauliList, SparseObservable, SparsePauliOp
from qiskit.synthesis import SuzukiTrotter

from .angles import steps_of

_IMMUTABLE = frozenset(
    {
        type(None),
        bool,
        int,
        float,
        complex,
        str,
        range,
        Parameter,
        ParameterVectorElement,
        Clbit,
        ClassicalRegister,
    }
)
_STANDARD = {
    kind for gate in get_standard_gate_name_mapping().values() for kind in (type(gate), gate.base_class)
}


def fingerprint(thing: Any) -> Any:
    kind: type = type(thing)
    return thing if kind in _IMMUTABLE else (kind, _reader_of(kind)(thing))


def _each(things: Iterable[Any]) -> tuple[Any, ...]:
    things = tuple(things)
    return things if _IMMUTABLE.issuperset(map(type, things)) else tuple(map(fingerprint, things))


def _circuit(circuit: QuantumCircuit) -> Any:
    # Reading `data` builds a blueprint, so it comes first.
    items = [(fingerprint(item.operation), item.label, item.qubits, item.clbits) for item in circuit.data[:]]
    return (*circuit.qubits, *circuit.clbits, *circuit.cregs), fingerprint(circuit.global_phase), items


def _expression(angle: ParameterExpression) -> Any:
    parameters = angle.parameters
    return (parameters, steps_of(angle)) if parameters else angle.numeric()


def _array(array: Any) -> Any:
    return array.shape, array.dtype, _each(array.flat) if array.dtype.hasobject else array.tobytes()


def _paulis(paulis: Any) -> Any:
    return paulis._z.shape, paulis._z.tobytes(), paulis._x.tobytes(), paulis._phase.tobytes()


def _pauli_sum(operator: SparsePauliOp) -> Any:
    return _paulis(operator._pauli_list) + _array(operator._coeffs)


def own_formula(gate: PauliEvolutionGate) -> tuple[Any, ...]:
    """The settings of the evolution's product formula, or `()` if they are the default ones."""
    synthesis = gate.synthesis
    if not isinstance(synthesis, SuzukiTrotter):
        return ()
    formula = (
        synthesis.order,
        synthesis.reps,
        synthesis.preserve_order,
        synthesis._cx_structure,
        synthesis._atomic_evolution,
    )
    return () if formula == (1, 1, True, "chain", None) else formula


def _evolution(gate: PauliEvolutionGate) -> Any:
    """A chemistry ansatz is hundreds of these, so the usual operator skips the search for its reader."""
    operator = gate.operator
    read = _pauli_sum if type(operator) is SparsePauliOp else fingerprint
    return fingerprint(gate._params[0]), read(operator), own_formula(gate)


def _preparation(gate: StatePreparation) -> Any:
    return gate._inverse, gate._from_int, gate._from_label, gate.num_qubits, _each(gate.params)


def _attributes(thing: Any) -> Any:
    return tuple(vars(thing)), _each(vars(thing).values())


def _instruction(operation: Instruction) -> Any:
    """Qiskit makes its own definitions from an instruction's attributes, which can stand in until it has."""
    is_qiskits = type(operation).__module__.startswith(("qiskit.", "qiskit_machine_learning."))
    if is_qiskits and operation._definition is None:
        return _attributes(operation)
    is_controlled = isinstance(operation, ControlledGate)
    control = (operation.num_ctrl_qubits, operation.ctrl_state, operation.base_gate) if is_controlled else ()
    definition = operation._definition if is_qiskits else operation.definition
    return _each((operation.name, operation.params, definition, *control))


# The first that fits is taken.
_READERS: list[tuple[Any, Callable[[Any], Any]]] = [
    (QuantumCircuit, _circuit),
    (ParameterExpression, _expression),
    (PauliEvolutionGate, _evolution),
    (UnitaryGate | HamiltonianGate, lambda gate: _each(gate.params)),
    (StatePreparation, _preparation),
    (Initialize, lambda instruction: _preparation(instruction._stateprep)),
    (ControlFlowOp | AnnotatedOperation | Modifier, _attributes),
    (Instruction, _instruction),
    (Clifford, lambda clifford: _array(clifford.tableau)),
    (SparsePauliOp, _pauli_sum),
    (Pauli | PauliList, _paulis),
    (SparseObservable, SparseObservable.copy),
    (ObservablesArray, lambda observables: _array(observables.sparse_observables_array())),
    (np.ndarray, _array),
    (np.generic, np.generic.item),
    (list | tuple, _each),
    (dict, lambda mapping: (_each(mapping), _each(mapping.values()))),
]


@functools.lru_cache(maxsize=1024)
def _reader_of(kind: type) -> Callable[[Any], Any]:
    if kind in (Gate, Instruction):
        return lambda operation: (operation.name, _each(operation.params), fingerprint(operation.definition))
    if issubclass(kind, Delay):
        return lambda delay: (delay.unit, _each(delay.params))
    if kind in _STANDARD and issubclass(kind, ControlledGate):
        return lambda gate: (gate.ctrl_state, _each(gate.params))
    if kind in _STANDARD:
        return lambda gate: _each(gate.params)
    # An object with no reader gets a snapshot that equals no other.
    return next((reader for fits, reader in _READERS if issubclass(kind, fits)), lambda _: object())
