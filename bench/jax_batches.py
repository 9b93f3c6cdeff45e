"""Batches of small states in JAX, jitted with their gradient, as a peer on the CPU and on a GPU."""

from __future__ import annotations

import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from workloads import Angles, Array, Circuit, Classifier, Evaluate, penalty, unpack

jax.config.update("jax_enable_x64", True)


def jax_turn(state: Any, qubit: int, a: Any, b: Any) -> Any:
    """Applies each row's matrix [[a, -b*], [b, a*]]."""
    matrix = jnp.stack([jnp.stack([a, -jnp.conj(b)]), jnp.stack([b, jnp.conj(a)])])
    pairs = state.reshape(-1, 1, 2, 2**qubit, state.shape[1])
    return (matrix[None, :, :, None] * pairs).sum(2).reshape(state.shape)


def jax_readouts(circuit: Circuit, angles: Any, readouts: int) -> Any:
    """Z readouts for a batch of angles, in the fastest of the forms that were tried.

    Rows are the last axis, a qubit's gates in a row are one matrix, and a run of CX and CZ is one signed gather.
    """
    index = np.arange(2**circuit.qubits)
    state = jnp.zeros((len(index), len(angles)), complex).at[0].set(1)
    next_angle = iter(angles.T)
    for entangling, gates in itertools.groupby(circuit.gates, lambda gate: len(gate.qubits) == 2):
        order, signs = index, np.ones(len(index))
        matrices: dict[int, tuple[Any, Any]] = {}
        for gate in gates:
            if entangling:
                control, target = ((index >> q) & 1 for q in gate.qubits)
                source = index ^ (control << gate.qubits[1]) if gate.name == "cx" else index
                order, signs = order[source], signs[source] * (1 - 2 * control * target * (gate.name == "cz"))
                continue
            a, b = matrices.get(gate.qubits[0], (jnp.ones(len(angles)), jnp.zeros(len(angles))))
            half = next(next_angle) / 2 if gate.has_angle else np.pi / 4
            cos, sin = jnp.cos(half), jnp.sin(half)
            a, b = (-1j * a, 1j * b) if gate.name == "h" else (a, b)  # H = RY(pi / 2) RZ(pi), up to a phase
            turned = (
                ((cos - 1j * sin) * a, (cos + 1j * sin) * b)
                if gate.name == "rz"
                else (cos * a - sin * b, sin * a + cos * b)
            )
            matrices[gate.qubits[0]] = turned
        for qubit, (a, b) in matrices.items():
            state = jax_turn(state, qubit, a, b)
        state = (
            state.at[order].get(unique_indices=True, mode="promise_in_bounds")
            if (order != index).any()
            else state
        )
        state = state * signs[:, None] if (signs < 0).any() else state
    z = np.array([1.0 - 2 * ((index >> q) & 1) for q in range(readouts)])
    return (z @ (state.real**2 + state.imag**2)).T


def classifier_on_jax(workload: Classifier, parts: int = 1) -> Evaluate:
    """The rows go in equal parts, since the gradient keeps every state of a part."""
    angles = Angles(workload.circuit)

    def loss(point: Any, rows: Any, labels: Any) -> Any:
        encoder, parameters, head = unpack(workload, point)
        columns = rows @ encoder[:-1] + encoder[-1] if workload.has_encoder else rows
        z = jax_readouts(
            workload.circuit,
            columns @ angles.by_column.T + angles.by_parameter @ parameters,
            workload.readouts,
        )
        chosen = jax.nn.log_softmax(z @ head[:-1] + head[-1])[np.arange(len(rows)), labels]
        return (penalty(workload, point) - chosen.mean()) / parts

    jitted = jax.jit(jax.value_and_grad(loss))
    rows = jnp.asarray(workload.features if workload.has_encoder else workload.row_angles())
    pieces = list(zip(jnp.split(rows, parts), jnp.split(jnp.asarray(workload.labels), parts), strict=True))

    def evaluate(point: Array) -> tuple[float, Array]:
        values, gradients = zip(*[jitted(point, *piece) for piece in pieces], strict=True)
        return sum(map(float, values)), np.sum([np.asarray(gradient) for gradient in gradients], axis=0)

    return evaluate
