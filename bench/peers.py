"""A workload's value and gradient on other simulators, each by its fastest route.

Lightning is called through its C++ bindings, without PennyLane's tapes, and JAX is jitted and batched.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pennylane as qml
import qulacs
from jax_batches import classifier_on_jax
from pennylane_lightning import lightning_qubit_ops as lightning
from scipy.sparse import csr_array
from workloads import Angles, Array, Circuit, Classifier, Energy, Evaluate, Term, penalty, unpack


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
        names |= {f"r{p}{p}": "Ising" + 2 * p.upper() for p in "xyz"} | {"rzzzz": "MultiRZ"}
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
    if (
        len(workload.circuit.gates) << workload.circuit.qubits < 5e8
    ):  # beyond that it takes minutes, and is never ahead
        yield "Qulacs", energy_on(Qulacs, workload)
