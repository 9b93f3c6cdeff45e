"""One wide state in JAX, jitted with its gradient, as a peer on a GPU.

A layer's one-qubit gates become a matrix for each qubit, a run of CX one gather, and a run of RZZ one phase.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from workloads import Array, Energy, Evaluate, Gate, Term

jax.config.update("jax_enable_x64", True)

# It takes whether to undo itself, the point with each layer's matrices, and a state.
Block = Callable[[bool, Any, Any], Any]
# H is a half turn about its own matrix, but for a global phase.
AXES = {
    "rx": [[0, 1], [1, 0]],
    "ry": [[0, -1j], [1j, 0]],
    "rz": [[1, 0], [0, -1]],
    "h": np.array([[1, 1], [1, -1]]) / np.sqrt(2),
}


def runs_of(workload: Energy) -> list[list[Gate]]:
    """Each has one-qubit gates, or wider ones of one name."""
    return [
        list(run)
        for _, run in itertools.groupby(workload.circuit.gates, lambda gate: gate.qubits[1:] and gate.name)
    ]


def indices(state: Any) -> Any:
    return jnp.arange(state.size, dtype=jnp.uint32)


def signs(state: Any, qubits: list[int]) -> Any:
    return 1.0 - 2.0 * (jax.lax.population_count(indices(state) & sum(1 << q for q in qubits)) & 1)


def all_matrices(workload: Energy, point: Any) -> Any:
    """For each run and qubit, the product of its one-qubit gates."""
    runs, qubits = runs_of(workload), workload.circuit.qubits
    gates = [[[gate for gate in run if gate.qubits == (q,)] for q in range(qubits)] for run in runs]
    depth = max(len(own) for run in gates for own in run)
    axes = np.zeros((depth, len(runs), qubits, 2, 2), complex)
    weights, constants, parameters = (np.zeros(axes.shape[:3], kind) for kind in (float, float, int))
    for r, q in np.ndindex(len(runs), qubits):
        for k, gate in enumerate(gates[r][q]):
            axes[k, r, q], parameters[k, r, q] = AXES[gate.name], gate.parameter or 0
            weights[k, r, q], constants[k, r, q] = (gate.weight, 0) if gate.has_angle else (0, np.pi)
    halves = (weights * point[parameters] + constants)[..., None, None] / 2
    return reduce(
        lambda product, turn: turn @ product, jnp.cos(halves) * np.eye(2) - 1j * jnp.sin(halves) * axes
    )


def turn_qubit(run: int, qubit: int, undo: bool, angles: Any, state: Any) -> Any:
    matrix = angles["matrices"][run, qubit]
    matrix = matrix.conj().T if undo else matrix
    pairs = state.reshape(-1, 1, 2, 2**qubit)
    return (matrix[:, 0, None] * pairs[:, :, 0] + matrix[:, 1, None] * pairs[:, :, 1]).ravel()


def turn_top_qubits(run: int, qubits: list[int], undo: bool, angles: Any, state: Any) -> Any:
    """One matrix product, which leaves these qubits at the bottom, so that no transpose is needed."""
    matrix = reduce(jnp.kron, angles["matrices"][run, np.array(qubits)])
    if undo:
        return jnp.einsum("ab,ra->br", matrix.conj(), state.reshape(-1, len(matrix))).ravel()
    return jnp.einsum("br,ab->ra", state.reshape(len(matrix), -1), matrix).ravel()


def permute(gates: list[Gate], undo: bool, angles: Any, state: Any) -> Any:
    def gather(backward: bool, amplitudes: Any) -> Any:
        index = indices(amplitudes)
        for control, target in (gate.qubits for gate in (gates if backward else reversed(gates))):
            index ^= ((index >> control) & 1) << target
        return amplitudes.at[index].get(mode="promise_in_bounds")

    # JAX's own way back would be a scatter, which is slower.
    both_ways = jax.custom_vjp(partial(gather, undo))
    both_ways.defvjp(lambda x: (gather(undo, x), None), lambda _, slope: (gather(not undo, slope),))
    return both_ways(state)


def add_phases(gates: list[Gate], undo: bool, angles: Any, state: Any) -> Any:
    angle: Any = 0.0
    for parameter, alike in itertools.groupby(gates, lambda gate: gate.parameter):
        angle += angles["point"][parameter] * sum(
            gate.weight * signs(state, list(gate.qubits)) for gate in alike
        )
    return state * jax.lax.complex(jnp.cos(angle / 2), jnp.sin(angle / 2) * (1 if undo else -1))


def blocks_of(workload: Energy, fused: int) -> Iterator[Block]:
    from_top = np.arange(workload.circuit.qubits)[::-1]
    for run, gates in enumerate(runs_of(workload)):
        if len(gates[0].qubits) > 1:
            yield partial({"cx": permute, "rzz": add_phases}[gates[0].name], gates)
        elif fused == 1:
            yield from (partial(turn_qubit, run, qubit) for qubit in from_top.tolist())
        else:
            for group in np.array_split(from_top, -(-len(from_top) // fused)):
                yield partial(turn_top_qubits, run, group.tolist())


def apply_observable(terms: list[Term], state: Any) -> Any:
    """For products of Z, and products of X."""
    diagonal = sum(weight * signs(state, list(term)) for weight, term in terms if "Z" in term.values())
    result = diagonal * state
    for weight, term in terms:
        if "X" in term.values():
            partners = indices(state) ^ sum(1 << q for q in term)
            result += weight * state.at[partners].get(mode="promise_in_bounds")
    return result


def energy_on_jax(workload: Energy, fused: int, memory_bytes: float) -> Evaluate:
    """With `fused` qubits in each matrix. It keeps every state if they fit, and otherwise undoes each block."""
    blocks = list(blocks_of(workload, fused))
    keeps_states = (len(blocks) + 6) * 16 * 2**workload.circuit.qubits < memory_bytes
    apart = jax.lax.optimization_barrier  # or XLA fuses blocks, and computes the first one many times over

    def value_and_gradient(point: Any) -> tuple[Any, Any]:
        angles, back_to_point = jax.vjp(
            lambda at: {"point": at, "matrices": all_matrices(workload, at)}, point
        )
        state = jnp.zeros(2**workload.circuit.qubits, complex).at[0].set(1)
        kept = []
        for block in blocks:
            kept.append(state)
            state = apart(block(False, angles, state))
        applied = apart(apply_observable(workload.terms, state))
        value, slope = (applied.conj() * state).real.sum(), 2 * applied.conj()
        by_angles = jax.tree.map(jnp.zeros_like, angles)
        for block in reversed(blocks):
            state = kept.pop() if keeps_states else block(True, angles, state)
            share, slope = jax.vjp(partial(block, False), angles, state)[1](slope)
            state, slope, by_angles = apart((state, slope, jax.tree.map(jnp.add, by_angles, share)))
        return value, back_to_point(by_angles)[0]

    compiled = jax.jit(value_and_gradient).lower(workload.point).compile()

    def evaluate(point: Array) -> tuple[float, Array]:
        value, gradient = compiled(point)
        return float(value), np.asarray(gradient)

    return evaluate
