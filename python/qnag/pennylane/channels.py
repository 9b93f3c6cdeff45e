"""PennyLane's channels, and its density matrices, in terms of Pauli products.

A product is numbered by a digit for each wire, which counts I, X, Y and Z. The first wire has the highest.
"""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import pennylane as qml

from .. import _core
from .tensors import is_plain

PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
# For matrices of size 2 and 4, each Pauli product flattened into a row.
_PRODUCTS = {2: PAULIS.reshape(4, 4), 4: np.array([np.kron(a, b).ravel() for a in PAULIS for b in PAULIS])}
_OF_NUMBERS_ALONE = {
    qml.AmplitudeDamping, qml.GeneralizedAmplitudeDamping, qml.PhaseDamping, qml.DepolarizingChannel,
    qml.BitFlip, qml.PhaseFlip, qml.ResetError, qml.ThermalRelaxationError,
}  # fmt: skip


def is_channel(operation: Any) -> bool:
    return isinstance(operation, qml.operation.Channel | qml.QubitDensityMatrix)


@functools.lru_cache(maxsize=4096)
def _of_kraus(entries: bytes, size: int) -> _core.Channel:
    """It is cached because compiled calls are looked up by the identity of their channels."""
    return _core.Channel(np.frombuffer(entries, complex).reshape(-1, size, size))


def _constant(operators: Any) -> _core.Channel:
    matrices = np.asarray(operators, complex)
    return _of_kraus(matrices.tobytes(), matrices.shape[-1])


@functools.lru_cache(maxsize=4096)
def _of_numbers(kind: Any, *numbers: float) -> _core.Channel:
    return _constant(kind.compute_kraus_matrices(*numbers))


def transfer_of(operators: Any) -> Any:
    """Entry (P, Q) is the sum of Tr(P K Q K*) / size, in the operators' own framework. They may be batched."""
    matrices = qml.math.stack([each + 0j for each in operators])
    batch, size = tuple(matrices.shape[1:-2]), matrices.shape[-1]
    products = matrices[..., :, None, :, None] * qml.math.conj(matrices)[..., None, :, None, :]
    whole = qml.math.sum(products, axis=0).reshape((*batch, size**2, size**2))
    left, right = (
        qml.math.cast_like(qml.math.convert_like(each, whole), whole)
        for each in (_PRODUCTS[size].conj(), _PRODUCTS[size].T)
    )
    return qml.math.real(left @ whole @ right).reshape((*batch, size**4)) / size


def _replacing_with(density: Any) -> Any:
    """The Kraus operators that put this state in place of any."""
    weights, states = np.linalg.eigh(density)
    columns = (states * np.sqrt(weights.clip(0))).T
    return [np.outer(column, row) for column in columns for row in np.eye(len(states))]


def channel_of(operation: Any) -> tuple[_core.Channel | None, Any]:
    """`(channel, None)` if it is constant, and `(None, its transfer matrix)` if a framework may differentiate it."""
    is_constant = all(map(is_plain, operation.data))
    if len(operation.wires) > 2:
        raise qml.exceptions.DeviceError(
            f"qnag.qubit runs {operation.name} on one or two wires, but it has {len(operation.wires)}"
        )
    if isinstance(operation, qml.QubitDensityMatrix):
        if not is_constant or np.ndim(operation.data[0]) != 2:
            raise qml.exceptions.DeviceError(
                "qnag.qubit runs QubitDensityMatrix with one constant matrix only"
            )
        return _constant(_replacing_with(operation.data[0])), None
    kind: Any = type(operation)
    if is_constant and kind in _OF_NUMBERS_ALONE:
        return _of_numbers(kind, *map(float, operation.data)), None
    operators = operation.kraus_matrices()
    return (_constant(operators), None) if is_constant else (None, transfer_of(operators))


def density_matrix(expectations: Any, wires: int) -> Any:
    """The density matrix, from the expectations of all Pauli products on the last axis. Its row axes precede its column axes."""
    batch, entries = tuple(expectations.shape[:-1]), expectations + 0j
    halves = qml.math.cast_like(qml.math.convert_like(_PRODUCTS[2] / 2, entries), entries)
    for _ in range(wires):
        entries = qml.math.transpose(entries.reshape(-1, 4, 4 ** (wires - 1)), (0, 2, 1)) @ halves
    order = [0, *range(1, 2 * wires, 2), *range(2, 2 * wires + 1, 2)]
    return qml.math.transpose(entries.reshape((-1,) + (2,) * (2 * wires)), order).reshape(
        batch + (2,) * (2 * wires)
    )
