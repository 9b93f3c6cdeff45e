"""PennyLane's quantum functions and tapes as qnag's circuits, and its operators as observables."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import pennylane as qml

from .._core import InputError
from ..circuit import Circuit
from ..observable import Observable
from .builder import Builder
from .measurements import pauli_sentence
from .operations import Step


def _parameters_like(circuit: Circuit, name: str, example: Any) -> Any:
    angles = np.empty(np.shape(example), object)
    for index in np.ndindex(angles.shape):
        angles[index] = circuit.parameter("_".join([name, *map(str, index)]))
    return angles[()]


def convert_circuit(function: Any, examples: Sequence[Any]) -> Circuit:
    """Each entry of the example arguments becomes a parameter."""
    function = getattr(function, "func", function)  # of a QNode
    is_tape = isinstance(function, qml.tape.QuantumScript)
    record = (lambda: function) if is_tape else qml.tape.make_qscript(function)
    wires = record(*examples).wires
    if not all(isinstance(wire, int | np.integer) and wire >= 0 for wire in wires):
        raise InputError(
            f"the wires are {wires.tolist()}, but must be whole numbers from 0; qml.map_wires renames them"
        )
    circuit = Circuit(int(max(wires, default=0)) + 1)
    names = [] if is_tape else list(inspect.signature(function).parameters)
    names += [f"x{i}" for i in range(len(names), len(examples))]
    arguments = [
        _parameters_like(circuit, name, example) for name, example in zip(names, examples, strict=False)
    ]
    with qml.QueuingManager.stop_recording():
        try:
            Builder(circuit, int, marks_blocks=True).add_operations(
                record(*arguments).operations, Step("", ())
            )
        except (
            TypeError,
            AttributeError,
            ImportError,
        ) as error:  # the last from PennyLane's search for a backend
            raise InputError(
                f"this function needs its arguments as numbers ({error}); run it on the device qnag.qubit"
            ) from error
    return circuit


def convert_observable(operator: Any) -> Observable:
    return Observable((weight, word) for word, weight in pauli_sentence(operator).items())
