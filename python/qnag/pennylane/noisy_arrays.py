"""States and matrices in a noisy circuit, whose density matrix takes only gates, constants and channels."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pennylane as qml

from .channels import transfer_of
from .operations import Found, Step, Weight, are_orthonormal, step_of, varies_as_array
from .tensors import framework_of, is_traced, known_value

# Arrays that were kept in single precision are this far from unitary.
ROUNDING = 1e-5


def is_trained_matrix(operation: Any) -> bool:
    if isinstance(operation, qml.ops.Adjoint | qml.ops.Controlled):
        return is_trained_matrix(operation.base)
    is_matrix = isinstance(operation, qml.QubitUnitary | qml.SpecialUnitary) or (
        isinstance(operation, qml.ops.Exp) and not operation.has_decomposition
    )
    return is_matrix and any(map(is_traced, operation.data))


def _require_near_unit(operation: Any, step: Step, singular_values: Any) -> None:
    if not np.abs(singular_values - 1).max() < ROUNDING:
        raise qml.exceptions.DeviceError(
            f"under noise, qnag.qubit needs {operation.name} on the wires {[*step.wires]} to be "
            + ("normalized" if step.kind == "load" else "unitary")
        )


def as_channel(operation: Any, found: Found) -> Found:
    """A trained unitary as a channel. PennyLane's decomposition has a wrong gradient at some matrices, such as the identity."""
    (step, (matrix,)), wires = found, operation.wires.labels
    if len(wires) > 2:
        cure = "use qml.evolve" if isinstance(operation, qml.ops.Exp) else "write it as gates"
        raise qml.exceptions.DeviceError(
            f"under noise, qnag.qubit trains {operation.name} on one or two wires, but it has {len(wires)}; {cure}"
        )
    if (known := known_value(matrix)) is not None:
        _require_near_unit(operation, step, np.linalg.svd(known, compute_uv=False))
    transfer = transfer_of([operation.matrix() if step.controls else matrix])
    return Step("channel", wires, ((16 ** len(wires),),), (None, "")), [transfer]


def without_rounding(operation: Any, found: Found) -> Found:
    """A constant state or matrix as the nearest one that is exactly normalized or unitary."""
    step, (entries,) = found
    rows = np.atleast_2d(np.asarray(entries, complex))
    if are_orthonormal(rows):
        return found
    left, lengths, right = np.linalg.svd(rows, full_matrices=False)
    _require_near_unit(operation, step, lengths)
    return step, [(left @ right).reshape(np.shape(entries))]


def is_trained_state(operation: Any) -> bool:
    found = step_of(operation)
    return found is not None and found[0].kind == "load" and varies_as_array(found) and is_traced(found[1][0])


def _mottonen(state: Any, wires: Any) -> list[Any]:
    """Under Autograd, PennyLane's decomposition mistakes a batch's rows for amplitudes, so each row is decomposed alone."""
    gates_of = qml.MottonenStatePreparation.compute_decomposition
    if len(state.shape) == 1 or framework_of([state]) != "autograd":
        return [*gates_of(state, wires)]
    return [
        type(same[0])(qml.math.stack([gate.data[0] for gate in same]), same[0].wires)
        if same[0].data
        else same[0]
        for same in zip(*(gates_of(row, wires) for row in state), strict=True)
    ]


def gates_of_trained_state(operation: Any) -> list[Any]:
    """Gates that prepare a trained state, with the right gradient.

    Möttönen's angles have no gradient where an amplitude is zero. So each wire of the state is first turned back by a
    fixed RY, which leaves no amplitude zero but by chance, and RY gates undo that at the end. The angles also lose the
    state's norm, so a `Weight` scales the results by its square.
    """
    state, wires = operation.data[0], operation.wires
    shape, angles = tuple(state.shape), [math.sqrt(place + 1.1) for place in range(len(wires))]
    for place, angle in enumerate(angles):
        halves = state.reshape((-1, 2, 2 ** (len(wires) - 1 - place)))
        cosine, sine = math.cos(angle / 2), math.sin(angle / 2)
        zero, one = halves[:, 0], halves[:, 1]
        state = qml.math.stack([cosine * zero + sine * one, cosine * one - sine * zero], axis=1).reshape(
            shape
        )
    weight = qml.math.sum(qml.math.real(state * qml.math.conj(state)), axis=-1)
    with qml.QueuingManager.stop_recording():
        return [
            *_mottonen(state / weight[..., None] ** 0.5, wires),
            *(qml.RY(angle, wire) for angle, wire in zip(angles, wires, strict=True)),
            Weight(weight, wires[0]),
        ]
