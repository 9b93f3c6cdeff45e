"""A result does not depend on how its circuit is wrapped, spelled, laid out or handed over."""

import pickle
from dataclasses import dataclass

import numpy as np
import pennylane as qml
import pytest
from command import result, write
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import DensityMatrix, SparsePauliOp, random_pauli_list
from qiskit.transpiler import CouplingMap
from qiskit_aer import noise as aer
from qnag.qiskit import AdjointGradient, Estimator, Sampler

import qnag

GATES = get_standard_gate_name_mapping()
IN_EVERY_DOOR = [
    "h",
    "x",
    "s",
    "t",
    "sx",
    "rx",
    "ry",
    "rz",
    "p",
    "u",
    "cx",
    "cz",
    "cp",
    "swap",
    "rxx",
    "rzz",
    "crx",
]
IN_QISKIT = [*IN_EVERY_DOOR, "r", "sxdg", "ecr", "iswap", "cs", "dcx", "xx_plus_yy", "rzx"]
PENNYLANE = {
    "h": qml.H, "x": qml.X, "s": qml.S, "t": qml.T, "sx": qml.SX, "rx": qml.RX, "ry": qml.RY, "rz": qml.RZ,
    "p": qml.PhaseShift, "u": qml.U3, "cx": qml.CNOT, "cz": qml.CZ, "cp": qml.ControlledPhaseShift, "swap": qml.SWAP,
    "rxx": qml.IsingXX, "rzz": qml.IsingZZ, "crx": qml.CRX,
}  # fmt: skip
QISKIT_NAMES = {"p": "u1", "u": "u3", "cp": "cu1"}
QASM_NAMES = {
    "p": ["phase", "phaseshift", "u1"], "u": ["U", "u3"], "cx": ["CX", "cnot", "ctrl @ x"], "sx": ["v"],
    "cp": ["cphase", "cphaseshift", "ctrl @ p"], "rxx": ["xx"], "rzz": ["zz"], "cz": ["ctrl @ z"], "crx": ["ctrl @ rx"],
}  # fmt: skip
NAMED = ["cx", "p", "u", "rzz", "sx", "cp"]  # these have noise beyond that of every gate
DEPOLARIZING = {size: aer.depolarizing_error(0.02, size).to_quantumchannel() for size in (1, 2)}
DAMPING = aer.amplitude_damping_error(0.05).to_quantumchannel()
DEPHASING = aer.phase_damping_error(0.1).to_quantumchannel()

every_case = pytest.mark.parametrize("seed", range(4))
with_and_without_noise = pytest.mark.parametrize("is_noisy", [False, True])


@dataclass
class Case:
    """Gates as (name, qubits, the numbers of their parameters), on one to four qubits."""

    seed: int
    is_noisy: bool
    names: list

    def __post_init__(self):
        self.random = random = np.random.default_rng(self.seed)
        self.size = [2, 3, 4, 1][self.seed % 4]
        names = [name for name in self.names if GATES[name].num_qubits <= self.size]
        self.gates = [("ry", [q], [q % 3]) for q in range(self.size)] + [("rx", [0], [k]) for k in range(3)]
        for name in random.permutation(names).tolist():
            qubits = random.choice(self.size, GATES[name].num_qubits, replace=False).tolist()
            self.gates.append((name, qubits, random.integers(3, size=len(GATES[name].params)).tolist()))
        self.parameters, self.point = ParameterVector("t", 3), random.uniform(-3, 3, 3)
        paulis = random_pauli_list(self.size, 5, seed=self.seed, phase=False)
        self.observable = SparsePauliOp(paulis, random.normal(size=5))
        self.expected = [self.dense(self.point), *map(self.dense_slope, np.eye(3))]

    def noise(self, first_qubit=0, named=NAMED):
        model = qnag.NoiseModel().depolarizing(0.02).amplitude_damping(0.05, named)
        return model.phase_damping(0.1, "rx", [first_qubit]) if self.is_noisy else None

    def state(self, point):
        """By Qiskit's matrices and Aer's channels."""
        state = DensityMatrix.from_int(0, 2**self.size)
        for name, qubits, angles in self.gates:
            state = state.evolve(GATES[name].base_class(*point[angles]), qubits)
            channels = [(DEPOLARIZING[len(qubits)], qubits)]
            channels += [(DAMPING, [qubit]) for qubit in qubits if name in NAMED]
            channels += [(DEPHASING, [0])] * (name == "rx" and qubits == [0])
            for channel, on in channels if self.is_noisy else ():
                state = state.evolve(channel, on)
        return state

    def dense(self, point):
        return self.state(point).expectation_value(self.observable).real

    def dense_slope(self, direction):
        return (self.dense(self.point + 1e-5 * direction) - self.dense(self.point - 1e-5 * direction)) / 2e-5

    def circuit(self, gates=None, size=None, place=lambda qubit: qubit, rename=lambda name: name):
        circuit = QuantumCircuit(size or self.size)
        for name, qubits, angles in self.gates if gates is None else gates:
            gate = GATES[rename(name)].base_class(*(self.parameters[k] for k in angles))
            circuit.append(gate, [*map(place, qubits)])
        return circuit

    def qasm(self, rename=lambda name: name):
        lines = ['OPENQASM 3; include "stdgates.inc"; input float t0; input float t1; input float t2;']
        lines.append(f"qubit[{self.size}] q;")
        for name, qubits, angles in self.gates:
            arguments = f"({', '.join(f't{k}' for k in angles)})" if angles else ""
            lines.append(f"{rename(name)}{arguments} {', '.join(f'q[{q}]' for q in qubits)};")
        return "\n".join(lines)

    def wrapped(self, gates, depth=3):
        """Runs of gates as blocks on just their own qubits, inside one another."""
        circuit = QuantumCircuit(self.size)
        while gates:
            count = self.random.integers(1, 6)
            run, gates = gates[:count], gates[count:]
            inner = self.wrapped(run, depth - 1) if depth > 1 else self.circuit(run)
            used = sorted({qubit for _, qubits, _ in run for qubit in qubits})
            block = QuantumCircuit(len(used), name=f"block{self.random.integers(10**9)}")
            for item in inner.data:
                block.append(item.operation, [used.index(inner.find_bit(q).index) for q in item.qubits])
            circuit.append(block.to_gate(label=self.random.choice([None, "layer"])), used)
        return circuit

    def check(self, circuit, observable=None, noise=None, **options):
        observable = self.observable if observable is None else observable
        energy = qnag.Expectation(circuit, observable, noise=noise or self.noise(), **options)
        value, gradient = energy.value_and_gradient(self.point[: len(energy.parameters)])
        self.check_numbers([value, *gradient])

    def check_numbers(self, found):
        assert list(found) == pytest.approx(self.expected[: len(found)], abs=1e-7)


@every_case
@with_and_without_noise
def test_blocks_change_nothing(seed, is_noisy):
    case = Case(seed, is_noisy, IN_QISKIT)
    wrapped = case.wrapped(case.gates)
    bound = wrapped.assign_parameters(case.point)
    for circuit in (case.circuit(), wrapped, qasm2.dumps(bound), qasm3.dumps(bound)):
        case.check(circuit)
    case.check(pickle.loads(pickle.dumps(qnag.Circuit.from_qiskit(wrapped))))


@every_case
@with_and_without_noise
def test_other_names_change_nothing(seed, is_noisy):
    case = Case(seed, is_noisy, IN_EVERY_DOOR)
    case.check(case.circuit(rename=lambda name: QISKIT_NAMES.get(name, name)))
    for _ in range(3):
        case.check(case.qasm(lambda name: case.random.choice(QASM_NAMES.get(name, [name]))))
    case.check(case.circuit(), noise=case.noise(named=["CNOT", "phase", "U3", "IsingZZ", "v", "cu1"]))


@every_case
@with_and_without_noise
@pytest.mark.parametrize("size", [4, 9, 70])
def test_idle_qubits_and_their_order_change_nothing(seed, is_noisy, size):
    case = Case(seed, is_noisy, IN_QISKIT)
    places = case.random.permutation(size)[: case.size].tolist()
    circuit, observable = (
        case.circuit(size=size, place=places.__getitem__),
        case.observable.apply_layout(places, size),
    )
    for method in ["auto", "light-cone", "density-matrix", *([] if is_noisy else ["state-vector"])]:
        case.check(circuit, observable, case.noise(places[0]), method=method)


@every_case
@pytest.mark.parametrize("basis", [["cx", "u"], ["cz", "rz", "sx", "x"], ["ecr", "rz", "sx", "x"]])
def test_transpiling_changes_nothing_but_the_gates_that_noise_follows(seed, basis):
    case = Case(seed, False, IN_QISKIT)
    circuit = transpile(
        case.circuit(), coupling_map=CouplingMap.from_line(6), basis_gates=basis, seed_transpiler=seed
    )
    observable = case.observable.apply_layout(circuit.layout)
    case.check(circuit, observable)
    misread = qnag.Expectation(case.circuit(), case.observable, noise="readout=0.1").value(case.point)
    assert qnag.Expectation(circuit, observable, noise="readout=0.1").value(case.point) == pytest.approx(
        misread
    )

    bound, noise = (
        circuit.assign_parameters(case.point),
        "depolarizing=0.001,depolarizing2=0.01,damping=0.001",
    )
    noisy = qnag.Expectation(circuit, observable, noise=noise).value(case.point)
    for other in (qasm2.dumps(bound), qnag.Circuit.from_qiskit(bound).to_qasm()):
        assert qnag.Expectation(other, observable, noise=noise).value() == pytest.approx(noisy, abs=1e-12)


@every_case
@with_and_without_noise
def test_every_door_gives_the_same(seed, is_noisy):
    case = Case(seed, is_noisy, IN_EVERY_DOOR)
    circuit, observable, point, noise = case.circuit(), case.observable, case.point, case.noise()

    built = qnag.Circuit(case.size)
    angles = [built.parameter(f"t{k}") for k in range(3)]
    for name, qubits, numbers in case.gates:
        built.add(name, *(angles[k] for k in numbers), *qubits)
    case.check(built)
    case.check(built.to_qasm())

    def tape(angles):
        for name, qubits, numbers in case.gates:
            PENNYLANE[name](*(angles[k] for k in numbers), wires=qubits)

    case.check(qnag.Circuit.from_pennylane(tape, point))

    value = Estimator(noise=noise).run([(circuit, observable, point)]).result()[0].data.evs
    case.check_numbers(
        [value, *AdjointGradient(noise=noise).run([circuit], [observable], [point]).result().gradients[0]]
    )
    assert qnag.jax.expectation(circuit, observable, noise=noise)(point) == pytest.approx(value, abs=1e-5)

    flags = ["--noise", write("noise.json", noise.to_json())] if noise else []
    files = write("c.qasm", case.qasm()), write("h.txt", str(observable.to_list()))
    found = result("eval", *files, "--at", write("at.json", str(point.tolist())), "--gradient", *flags)
    case.check_numbers([found["value"], *found["gradient"].values()])

    circuit.measure_all()
    counts = (
        Sampler(noise=noise, seed=0)
        .run([(circuit, point)], shots=40_000)
        .result()[0]
        .data.meas.get_int_counts()
    )
    shares = [counts.get(outcome, 0) / 40_000 for outcome in range(2**case.size)]
    assert shares == pytest.approx(case.state(point).probabilities(), abs=5 * 0.5 / 200)
