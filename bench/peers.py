"""A workload's value and gradient on other simulators, each by its fastest route.

Lightning is called through its C++ bindings, without PennyLane's tapes, and JAX is jitted and batched.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import qulacs
from pennylane_lightning import lightning_qubit_ops as lightning
from scipy.sparse import csr_array
from workloads import Array, Circuit, Classifier, Energy, Term

jax.config.update("jax_enable_x64", True)
Evaluate = Callable[[Array], tuple[float, Array]]


class Lightning:
    def __init__(self, circuit: Circuit, trained: list[bool]) -> None:
        names = {
            "h": "Hadamard",
            "x": "PauliX",
            "cx": "CNOT",
            "sxdg": "SX",
            "single": "SingleExcitation",
            "double": "DoubleExcitation",
        }
        names |= {f"r{p}{p}": "Ising" + 2 * p.upper() for p in "xyz"}
        self.names = [names.get(gate.name, gate.name.upper()) for gate in circuit.gates]
        self.wires = [list(gate.qubits) for gate in circuit.gates]
        self.inverses = [gate.name == "sxdg" for gate in circuit.gates]
        self.has_angle = [gate.has_angle for gate in circuit.gates]
        self.trained = np.flatnonzero(trained).tolist()
        self.state = lightning.StateVectorC128(circuit.qubits)
        self.calls = [getattr(self.state, name) for name in self.names]
        self.measurements = lightning.MeasurementsC128(self.state)
        self.adjoint = lightning.algorithms.AdjointJacobianC128()
        self.no_controls: list[list[int]] = [[]] * len(self.names)
        self.no_matrices = [np.zeros(0, complex)] * len(self.names)

    def observable(self, terms: list[Term]) -> Any:
        kinds = lightning.observables
        products = []
        for _, term in terms:
            factors = [kinds.NamedObsC128(f"Pauli{p}", [q]) for q, p in term.items()] or [
                kinds.NamedObsC128("Identity", [0])
            ]
            products.append(kinds.TensorProdObsC128(factors) if len(factors) > 1 else factors[0])
        return kinds.HamiltonianC128(np.array([weight for weight, _ in terms]), products)

    def run(self, angles: Array) -> None:
        values = iter(angles.tolist())
        self.parameters = [[next(values)] if has_angle else [] for has_angle in self.has_angle]
        self.state.resetStateVector()
        for call, wires, inverse, parameters in zip(
            self.calls, self.wires, self.inverses, self.parameters, strict=True
        ):
            call(wires, inverse, parameters)

    def value(self, observable: Any) -> float:
        return float(self.measurements.expval(observable))

    def gradient(self, observable: Any) -> Array:
        operations = lightning.algorithms.create_ops_listC128(
            self.names,
            self.parameters,
            self.wires,
            self.inverses,
            self.no_matrices,
            self.no_controls,
            self.no_controls,
        )
        return np.asarray(self.adjoint(self.state, [observable], operations, self.trained))


class SparseLightning(Lightning):
    """With the observable as a sparse matrix."""

    def observable(self, terms: list[Term]) -> Any:
        wires = list(range(self.state.size().bit_length() - 1))
        sentence = qml.pauli.PauliSentence({qml.pauli.PauliWord(term): weight for weight, term in terms})
        matrix = sentence.to_mat(wire_order=wires, format="csr")
        matrix.data[np.abs(matrix.data) < 1e-14] = 0
        matrix.eliminate_zeros()
        self.matrix = (
            matrix.indptr.astype(np.int64),
            matrix.indices.astype(np.int64),
            matrix.data.astype(complex),
        )
        return lightning.observables.SparseHamiltonianC128(*reversed(self.matrix), wires)

    def value(self, observable: Any) -> float:
        return float(self.measurements.expval(*self.matrix))


class Qulacs:
    def __init__(self, circuit: Circuit, trained: list[bool]) -> None:
        self.qubits = circuit.qubits
        self.trained = np.array(trained)
        self.circuit = qulacs.ParametricQuantumCircuit(circuit.qubits)
        self.state = qulacs.QuantumState(circuit.qubits)
        names = {"cx": "CNOT", "sx": "sqrtX", "sxdg": "sqrtXdag"}
        for gate in circuit.gates:
            if not gate.has_angle:
                getattr(self.circuit, f"add_{names.get(gate.name, gate.name.upper())}_gate")(*gate.qubits)
            elif len(gate.qubits) == 1:
                getattr(self.circuit, f"add_parametric_{gate.name.upper()}_gate")(gate.qubits[0], 0.0)
            else:
                axes = [" xyz".index(letter) for letter in gate.name[1:]]
                self.circuit.add_parametric_multi_Pauli_rotation_gate(list(gate.qubits), axes, 0.0)

    def observable(self, terms: list[Term]) -> Any:
        observable = qulacs.Observable(self.qubits)
        for weight, term in terms:
            observable.add_operator(weight, " ".join(f"{p} {q}" for q, p in term.items()))
        return observable

    def run(self, angles: Array) -> None:
        for i, angle in enumerate(angles.tolist()):
            self.circuit.set_parameter(i, -angle)  # Qulacs turns the other way
        self.state.set_zero_state()
        self.circuit.update_quantum_state(self.state)

    def value(self, observable: Any) -> float:
        return float(observable.get_expectation_value(self.state).real)

    def gradient(self, observable: Any) -> Array:
        return np.asarray(-np.array(self.circuit.backprop(observable))[self.trained])


class Angles:
    """The angles of a circuit's gates from its parameters and a row's own, and the way back."""

    def __init__(self, circuit: Circuit, rows_are_trained: bool = False) -> None:
        gates = [gate for gate in circuit.gates if gate.has_angle]
        self.trained = [gate.column is None or rows_are_trained for gate in gates]
        self.by_parameter = np.array(
            [[g.weight * (g.parameter == p) for p in range(circuit.parameters)] for g in gates]
        )
        self.by_column = np.array(
            [[float(g.column == c) for c in range(len(circuit.columns))] for g in gates]
        )


def energy_on(kind: type[Lightning | Qulacs], workload: Energy) -> Evaluate:
    circuit = workload.circuit.in_rotations() if kind is Qulacs else workload.circuit
    angles = Angles(circuit)
    simulator = kind(circuit, angles.trained)
    observable = simulator.observable(workload.terms)
    by_parameter, by_gate = csr_array(angles.by_parameter), csr_array(angles.by_parameter.T)

    def evaluate(point: Array) -> tuple[float, Array]:
        simulator.run(by_parameter @ point)
        return simulator.value(observable), by_gate @ simulator.gradient(observable)

    return evaluate


def unpack(workload: Classifier, point: Any) -> tuple[Any, Any, Any]:
    """The encoder and the head, each with its bias as the last row, and the circuit's parameters between."""
    first, last = (
        workload.encoder_size,
        workload.encoder_size + workload.circuit.parameters,
    )
    encoder = point[:first].reshape(workload.features.shape[1] + 1, -1)
    return encoder, point[first:last], point[last:].reshape(-1, workload.classes)


def penalty(workload: Classifier, point: Any) -> Any:
    encoder, _, head = unpack(workload, point)
    return (
        workload.has_encoder
        * ((encoder[:-1] ** 2).sum() + 0.3 * (head[:-1] ** 2).sum())
        / (2 * workload.rows)
    )


def classifier_on(kind: type[Lightning | Qulacs], workload: Classifier) -> Evaluate:
    angles = Angles(workload.circuit, workload.has_encoder)
    simulator = kind(workload.circuit, angles.trained)
    readouts = [simulator.observable([(1.0, {q: "Z"})]) for q in range(workload.readouts)]
    inputs = np.column_stack([workload.features, np.ones(workload.rows)])
    fixed_columns = None if workload.has_encoder else workload.row_angles()

    def evaluate(point: Array) -> tuple[float, Array]:
        encoder, parameters, head = unpack(workload, point)
        columns = inputs @ encoder if fixed_columns is None else fixed_columns
        all_angles = columns @ angles.by_column.T + angles.by_parameter @ parameters
        loss, slopes, by_head = 0.0, [], np.zeros_like(head)
        for row_angles, label in zip(all_angles, workload.labels, strict=True):
            simulator.run(row_angles)
            z = np.array([*map(simulator.value, readouts), 1.0])
            error = np.exp(z @ head)
            error /= error.sum()
            loss -= np.log(error[label])
            error[label] -= 1
            by_head += np.outer(z, error)
            weights = (head[:-1] @ error).tolist()
            slopes.append(
                simulator.gradient(simulator.observable([(w, {q: "Z"}) for q, w in enumerate(weights)]))
            )
        by_encoder = inputs.T @ slopes if workload.has_encoder else encoder
        if workload.has_encoder:
            by_encoder[:-1] += encoder[:-1]
            by_head[:-1] += 0.3 * head[:-1]
        by_parameter = np.sum(slopes, axis=0) @ angles.by_parameter[angles.trained]
        gradient = np.concatenate([by_encoder.ravel(), by_parameter, by_head.ravel()]) / workload.rows
        return loss / workload.rows + penalty(workload, point), gradient

    return evaluate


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


def classifier_on_jax(workload: Classifier) -> Evaluate:
    angles = Angles(workload.circuit)

    def loss(point: Any, rows: Any) -> Any:
        encoder, parameters, head = unpack(workload, point)
        columns = rows @ encoder[:-1] + encoder[-1] if workload.has_encoder else rows
        z = jax_readouts(
            workload.circuit,
            columns @ angles.by_column.T + angles.by_parameter @ parameters,
            workload.readouts,
        )
        chosen = jax.nn.log_softmax(z @ head[:-1] + head[-1])[np.arange(workload.rows), workload.labels]
        return penalty(workload, point) - chosen.mean()

    jitted = jax.jit(jax.value_and_grad(loss))
    rows = jnp.asarray(workload.features if workload.has_encoder else workload.row_angles())

    def evaluate(point: Array) -> tuple[float, Array]:
        value, gradient = jitted(point, rows)
        return float(value), np.asarray(gradient)

    return evaluate


def peers_for(workload: Energy | Classifier) -> Iterator[tuple[str, Evaluate]]:
    """A peer that has two routes comes twice."""
    if isinstance(workload, Classifier):
        yield "Lightning", classifier_on(Lightning, workload)
        yield "Qulacs", classifier_on(Qulacs, workload)
        yield "JAX", classifier_on_jax(workload)
        return
    yield "Lightning", energy_on(Lightning, workload)
    if workload.circuit.qubits <= 20:  # at 24 the matrix takes 10 GB
        yield "Lightning", energy_on(SparseLightning, workload)
    yield "Qulacs", energy_on(Qulacs, workload)
