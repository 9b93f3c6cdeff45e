"""A fake device's calibrated noise beside Aer and `default.mixed`, on one core."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pennylane as qml
from frameworks import race_heading, race_row, ratio_row
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import efficient_su2
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Kraus, SparsePauliOp
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qnag.qiskit import AdjointGradient, Estimator, Sampler
from sampling import correlations
from timing import least_seconds, one_core, require_close, timed
from workloads import Array


class Task:
    """`efficient_su2` on a line, transpiled for a device with `ecr`, and a Heisenberg chain."""

    def __init__(self, qubits: int, layers: int) -> None:
        line = [[q, q + 1] for q in range(qubits - 1)]
        backend = GenericBackendV2(qubits, ["ecr", "id", "rz", "sx", "x"], coupling_map=line, seed=1)
        self.name, self.model = f"{qubits} qubits, {layers} layers", NoiseModel.from_backend(backend)
        ansatz = efficient_su2(qubits, reps=layers, entanglement="linear")
        self.circuit: QuantumCircuit = transpile(
            ansatz, backend, initial_layout=list(range(qubits)), seed_transpiler=1
        )
        self.terms = [(2 * letter, pair, 1.0) for pair in line for letter in "XYZ"]
        self.observable = SparsePauliOp.from_sparse_list(self.terms, qubits)
        self.point = np.random.default_rng(1).uniform(-0.8, 0.8, self.circuit.num_parameters)

    def aer_values(self, points: Array) -> Any:
        """All in one job. Aer is quickest when it fuses gates at any width."""
        saving = self.circuit.copy()
        saving.save_expectation_value(self.observable, saving.qubits)
        simulator = AerSimulator(
            method="density_matrix", noise_model=self.model, max_parallel_threads=1, fusion_threshold=1
        )
        binds = [dict(zip(saving.parameters, points.T, strict=True))]

        def run() -> Array:
            found = simulator.run(saving, parameter_binds=binds, shots=1).result()
            return np.array([found.data(i)["expectation_value"] for i in range(len(points))])

        return run

    def pennylane_gradient(self, device: str) -> Any:
        """The same gates, each followed by its error as a `QubitChannel`."""
        errors = self.model._local_quantum_errors
        kraus = {
            (name, on): Kraus(error.to_quantumchannel()).data
            for name in errors
            for on, error in errors[name].items()
        }
        places = {parameter: i for i, parameter in enumerate(self.circuit.parameters)}
        gates = []
        for item in self.circuit.data:
            on = tuple(self.circuit.find_bit(qubit).index for qubit in item.qubits)
            trained = [places[p] for angle in item.params for p in getattr(angle, "parameters", ())]
            offsets = [
                float(angle.bind(dict.fromkeys(angle.parameters, 0)) if trained else angle)
                for angle in item.params
            ]
            gates.append((item.name, on, trained, offsets))
        observable = qml.sum(
            *(qml.pauli.PauliWord(dict(zip(on, word, strict=True))).operation() for word, on, _ in self.terms)
        )

        @qml.qnode(qml.device(device, wires=self.circuit.num_qubits))
        def energy(point: Any) -> Any:
            for name, on, trained, offsets in gates:
                angles = [offset + point[trained[0]] if trained else offset for offset in offsets]
                {"rz": qml.RZ, "sx": qml.SX, "x": qml.X, "ecr": qml.ECR}[name](*angles, wires=on)
                if (name, on) in kraus:
                    qml.QubitChannel(list(kraus[name, on]), on[::-1])
            return qml.expval(observable)

        return partial(qml.grad(energy), qml.numpy.array(self.point))


def values_and_gradients(task: Task, with_pennylane: bool) -> None:
    estimator, gradient = Estimator(noise=task.model), AdjointGradient(noise=task.model)
    race_row(
        f"A value, {task.name}",
        {"Aer's density matrix": task.aer_values(task.point[None])},
        lambda: estimator.run([(task.circuit, task.observable, task.point[None])]).result()[0].data.evs,
    )

    def ours() -> Any:
        return gradient.run([task.circuit], [task.observable], [task.point]).result().gradients[0]

    # Each parameter is one rz, so all shifts cost alike, and a few stand for them all.
    shifts = np.pi / 2 * np.eye(len(task.point))[:8]
    values, seconds = timed(task.aer_values(task.point + np.concatenate([shifts, -shifts])))
    require_close("Aer's shift rule", np.abs(np.subtract(*np.split(values, 2)) / 2 - ours()[:8]).max(), 1e-9)
    ratio_row(
        f"A gradient, {task.name}",
        {"Aer, parameter shift": seconds * len(task.point) / len(shifts)},
        least_seconds(ours),
    )
    if with_pennylane:
        peers = {"`default.mixed`": task.pennylane_gradient("default.mixed")}
        race_row(f"A gradient on `qnag.qubit`, {task.name}", peers, task.pennylane_gradient("qnag.qubit"))


def shots(task: Task, is_shallow: bool) -> None:
    measured = task.circuit.assign_parameters(task.point)
    measured.measure_all()
    sampler = Sampler(noise=task.model, seed=1)

    # Each correlation of so few shots is rough, but their length along the true ones is 1 to within about 0.02.
    expected = correlations(sampler.run([measured], shots=20_000).result()[0].data.meas.get_counts())

    def aer(**options: Any) -> Any:
        simulator = AerSimulator(noise_model=task.model, max_parallel_threads=1, **options)
        return simulator.run(measured, shots=1000).result().get_counts()

    peers = {"Aer, branching": partial(aer, method="statevector", shot_branching_enable=True)}
    if is_shallow:  # otherwise it takes over half a minute for each shot
        peers["Aer's matrix product state"] = partial(aer, method="matrix_product_state")
    race_row(
        f"1,000 shots, {task.name}",
        peers,
        lambda: sampler.run([measured], shots=1000).result()[0].data.meas.get_counts(),
        0.1,
        lambda counts: correlations(counts) @ expected / (expected @ expected),
    )


def run(quick: bool) -> None:
    race_heading("A device's noise, one core")
    with one_core():
        for qubits, layers in [(8, 3)] if quick else [(8, 3), (8, 10), (10, 3), (10, 10)]:
            values_and_gradients(Task(qubits, layers), with_pennylane=layers == 3 and not quick)
        for qubits, layers in [(10, 3)] if quick else [(16, 3), (16, 12)]:
            shots(Task(qubits, layers), is_shallow=layers == 3)
