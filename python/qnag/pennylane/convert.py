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
from .builder import Builder, qubit_count
from .measurements import pauli_sentence
from .operations import Step


def _parameters_like(circuit: Circuit, name: str, example: Any) -> Any:
    angles = np.empty(np.shape(example), object)
    for index in np.ndindex(angles.shape):
        angles[index] = circuit.parameter("_".join([name, *map(str, index)]))
    return angles[()]


def convert_circuit(function: Any, examples: Sequence[Any]) -> Circuit:
    """Each entry of the example arguments becomes a parameter."""
    function = getattr(function, "func", function)  # a QNode's quantum function
    is_tape = isinstance(function, qml.tape.QuantumScript)
    record = (lambda: function) if is_tape else qml.tape.make_qscript(function)
    circuit = Circuit(qubit_count(record(*examples).wires))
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
        # The ImportError comes from PennyLane's search for a backend that knows an `Angle`.
        except (TypeError, AttributeError, ImportError) as error:
            raise InputError(
                f"this function needs its arguments as numbers ({error}); run it on the device qnag.qubit"
            ) from error
    return circuit


def convert_observable(operator: Any) -> Observable:
    return Observable((weight, word) for word, weight in pauli_sentence(operator).items())
