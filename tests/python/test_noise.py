"""Noise models, against Aer."""

import json
import pickle

import numpy as np
import pytest
from command import IRIS, ROOT, refusal, result, run, write
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit import Parameter
from qiskit.circuit.library import U3Gate, XGate, efficient_su2
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Kraus, SparsePauliOp, random_pauli_list, random_quantum_channel
from qiskit_aer import AerSimulator
from qiskit_aer import noise as aer
from qnag.qiskit import AdjointGradient, Estimator, Sampler

import qnag


def device(two_qubit_gate, qubits=5):
    line = [[q, q + 1] for q in range(qubits - 1)]
    basis = [two_qubit_gate, "id", "rz", "sx", "x"]
    return GenericBackendV2(qubits, basis, coupling_map=line + [pair[::-1] for pair in line], seed=7)


def on_device(backend, qubits=4, **options):
    circuit = transpile(efficient_su2(qubits, reps=2), backend, seed_transpiler=1, **options)
    random = np.random.default_rng(0)
    paulis = random_pauli_list(qubits, 6, seed=1, phase=False)
    observable = SparsePauliOp(paulis, random.normal(size=6)).apply_layout(circuit.layout)
    return circuit, observable, random.uniform(-3, 3, circuit.num_parameters)


def aer_value(circuit, observable, model, point=()):
    bound = circuit.assign_parameters(point)
    bound.save_expectation_value(observable, bound.qubits)
    simulator = AerSimulator(method="density_matrix", noise_model=model)
    return simulator.run(bound).result().data()["expectation_value"]


def assert_same_distribution(counts, others):
    for key in set(counts) | set(others):
        one, other = counts.get(key, 0), others.get(key, 0)
        assert abs(one - other) < 4.5 * np.sqrt(one + other + 1), key


@pytest.mark.parametrize("gate", ["cx", "cz", "ecr"])
def test_a_devices_values_gradients_and_samples_are_aers(gate):
    backend = device(gate)
    model = aer.NoiseModel.from_backend(backend)
    circuit, observable, point = on_device(backend)
    expected = aer_value(circuit, observable, model, point)
    assert abs(expected - aer_value(circuit, observable, None, point)) > 1e-4
    qnag.NoiseModel.from_qiskit(backend).save("device.json")
    for noise in (model, backend, backend.target, AerSimulator(noise_model=model), "device.json"):
        found = Estimator(noise=noise).run([(circuit, observable, point)]).result()[0].data.evs
        assert found == pytest.approx(expected, abs=1e-9)

    gradient = AdjointGradient(noise=model).run([circuit], [observable], [point]).result().gradients[0]
    direction = np.random.default_rng(2).normal(size=len(point))
    ahead, behind = (
        aer_value(circuit, observable, model, point + step * direction) for step in (1e-5, -1e-5)
    )
    assert gradient @ direction == pytest.approx((ahead - behind) / 2e-5, abs=1e-7)

    measured = circuit.assign_parameters(point)
    measured.measure_all()
    counts = (
        AerSimulator(noise_model=model, seed_simulator=1).run(measured, shots=400_000).result().get_counts()
    )
    assert_same_distribution(
        Sampler(noise=backend, seed=1).run([measured], shots=400_000).result()[0].data.meas.get_counts(),
        counts,
    )
    assert_same_distribution(
        qnag.Circuit.from_qiskit(measured).sample(shots=400_000, noise=model, method="trajectories"), counts
    )


def test_the_command_runs_a_scheduled_circuit_with_its_delays():
    backend = device("ecr")
    model = aer.NoiseModel.from_backend(backend)
    circuit, observable, point = on_device(backend, scheduling_method="alap")
    bound = circuit.assign_parameters(point)
    assert bound.count_ops()["delay"]
    expected = aer_value(bound, observable, model)
    assert qnag.Expectation(bound, observable, noise=backend).value() == pytest.approx(expected, abs=1e-9)
    qnag.NoiseModel.from_qiskit(model).save("device.json")
    write("observable.txt", str(observable))
    for text in (qasm3.dumps(bound), qasm2.dumps(bound)):
        found = result("eval", write("circuit.qasm", text), "observable.txt", "--noise", "device.json")
        assert found["value"] == pytest.approx(expected, abs=1e-9)


def test_each_kind_of_channel_means_what_aers_does():
    one, two = (Kraus(random_quantum_channel(size, size, rank=2, seed=size)).data for size in (2, 4))
    ours = (
        qnag.NoiseModel()
        .depolarizing(0.05, ["cx", "h"])
        .pauli({"XI": 0.1, "YZ": 0.05}, "cx", [2, 0])
        .amplitude_damping(0.1, "ry")
        .phase_damping(0.2, "ry")
        .kraus(one, "u3", [[1], [2]])
        .kraus(two, "rzz")
        .relaxation(50e-6, 70e-6, excited=0.1)
        .duration(5e-6, "slow")
        .pauli({"X": 0.2}, "reset")
    )
    theirs = aer.NoiseModel()
    everywhere = {
        "h": aer.depolarizing_error(0.05, 1),
        "cx": aer.depolarizing_error(0.05, 2),
        "ry": aer.amplitude_damping_error(0.1).compose(aer.phase_damping_error(0.2)),
        "rzz": aer.kraus_error(two),
        "slow": aer.thermal_relaxation_error(50e-6, 70e-6, 5e-6, 0.1),
        "reset": aer.pauli_error([("X", 0.2), ("I", 0.8)]),
    }
    for name, error in everywhere.items():
        theirs.add_all_qubit_quantum_error(error, name)
    flips = aer.pauli_error([("XI", 0.1), ("YZ", 0.05), ("II", 0.85)])
    theirs.add_quantum_error(everywhere["cx"].compose(flips), "cx", [2, 0], warnings=False)
    for qubit in (1, 2):
        theirs.add_quantum_error(aer.kraus_error(one), "u3", [qubit])

    circuit = QuantumCircuit(3)
    circuit.reset(0)
    circuit.h(2)
    circuit.ry(0.4, [0, 1])
    circuit.cx([2, 0], [0, 2])
    circuit.append(XGate(label="slow"), [1])
    circuit.append(U3Gate(0.3, 0.2, 0.1), [[0, 1]])
    circuit.append(U3Gate(0.3, 0.2, 0.1), [2])
    circuit.rzz(0.7, 2, 1)
    circuit.x(0)
    observable = SparsePauliOp(random_pauli_list(3, 30, seed=0, phase=False))
    expected = aer_value(circuit, observable, theirs)
    ours.save("noise.json")
    assert qnag.NoiseModel.load("noise.json") == ours
    for noise in (ours, theirs):
        energy = pickle.loads(pickle.dumps(qnag.Expectation(circuit, observable, noise=noise)))
        assert energy.value() == pytest.approx(expected, abs=1e-12)


def test_readout_errors_need_not_be_symmetric():
    noise = qnag.NoiseModel().readout(0.02, 0.1).readout(0.3, 0, qubits=1)
    circuit = qnag.Circuit(40)
    for qubit in range(40):
        circuit.x(qubit) if qubit % 2 == 0 else circuit.h(qubit).h(qubit)
    every_z = " ".join(f"Z{qubit}" for qubit in range(40))
    assert qnag.Expectation(circuit, every_z, noise=noise.phase_damping(0.1, "x")).value() == pytest.approx(
        0.8**20 * 0.96**19 * 0.4
    )
    assert qnag.Expectation(circuit, "Z0 Z1 + X3", noise=noise).value() == pytest.approx(-0.8 * 0.4 + 0.08)
    estimate = qnag.Expectation(circuit, "Z0 Z1 + Z2 + Z3", noise=noise, shots=10**6).estimate()
    assert estimate.value == pytest.approx(-0.8 * 0.4 - 0.8 + 0.96, abs=5 * estimate.std_error)
    counts = qnag.Circuit(2).x(0).sample(shots=10**6, noise=noise)
    assert_same_distribution(counts, {"01": 630_000, "00": 70_000, "11": 270_000, "10": 30_000})


def test_a_stored_model_keeps_its_noise_when_it_is_saved_again():
    folder = ROOT / "tests/formats/format-2"
    for name in ("noisy-blocks", "noisy-rates"):
        qnag.QuantumClassifier.load(folder / f"{name}-model.json").save(f"{name}.json")
        expected = json.loads((folder / f"{name}-predictions.json").read_text())["probabilities"]
        found = result("predict", f"{name}.json", folder / "rows.csv")["probabilities"]
        assert np.allclose(found, expected, rtol=0, atol=1e-12)


def test_rates_can_leave_rz_out():
    circuit = qnag.Circuit(1).rz(1, 0).x(0).rz(1, 0)
    for noise in (
        "depolarizing=0.1,except=rz+id",
        {"depolarizing": 0.1, "except": "rz"},
        {"gates": [{"depolarizing": 0.1, "except": [" RZ "], "qubits": [[0.0]]}]},
        qnag.NoiseModel().depolarizing(0.1, without="rz"),
    ):
        assert qnag.Expectation(circuit, "Z0", noise=noise).value() == pytest.approx(-0.9)
    assert qnag.Expectation(circuit, "Z0", noise="depolarizing=0.1").value() == pytest.approx(-(0.9**3))


def test_a_gradient_goes_through_a_measurement_and_its_condition():
    angle = Parameter("t")
    circuit = QuantumCircuit(2, 1)
    circuit.ry(angle, 0)
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)) as otherwise:
        circuit.x(1)
    with otherwise:
        circuit.reset(1)
    for noise, scale in [(None, 1), (qnag.NoiseModel.from_qiskit(misreading(0.1)), 0.8)]:
        value, gradient = qnag.Expectation(circuit, "Z1", noise=noise).value_and_gradient([0.7])
        assert [value, *gradient] == pytest.approx([scale * np.cos(0.7), -scale * np.sin(0.7)])
    assert qnag.minimize(qnag.Expectation(circuit, "Z1"), out="run").value == pytest.approx(-1)


def misreading(p):
    model = aer.NoiseModel()
    model.add_all_qubit_readout_error([[1 - p, p], [p, 1 - p]])
    return model


def test_a_wide_shallow_circuit_on_a_device_is_exact():
    backend = device("cz", 60)
    circuit = QuantumCircuit(60)
    for first in (0, 1, 0):
        circuit.sx(range(60))
        circuit.rz(0.3, range(60))
        circuit.cz(range(first, 59, 2), range(first + 1, 60, 2))
    start = QuantumCircuit(8)
    for item in circuit.data:
        if max(qubits := [circuit.find_bit(qubit).index for qubit in item.qubits]) < 8:
            start.append(item.operation, qubits)
    terms = ["Z0 Z1", "X2 Z3", *(f"Y{qubit} + X{qubit} + Z{qubit}" for qubit in range(60))]
    observables = [
        SparsePauliOp.from_sparse_list([(word, on, 1)], 60) for word, on in [("ZZ", [0, 1]), ("XZ", [2, 3])]
    ]
    assert qnag.Expectation(circuit, " + ".join(terms), noise=backend).method == "light-cone"
    found = qnag.Expectation(circuit, sum(observables), noise=backend, method="light-cone").value()
    small = SparsePauliOp.from_sparse_list([("ZZ", [0, 1], 1), ("XZ", [2, 3], 1)], 8)
    assert found == pytest.approx(
        qnag.Expectation(start, small, noise=backend, method="density-matrix").value(), abs=1e-12
    )


def test_a_model_keeps_the_noise_that_it_was_trained_with():
    qnag.NoiseModel().relaxation(1e-5).duration(1e-7).readout(0.01, 0.2).save("noise.json")
    run(
        "train",
        IRIS,
        "--qubits",
        2,
        "--layers",
        1,
        "--steps",
        5,
        "--noise",
        "noise.json",
        "--out",
        "run",
    )
    with_file = run("predict", "run", IRIS, "--noise", "noise.json").stdout
    write("noise.json", "{}")
    assert (
        run("predict", "run", IRIS).stdout
        == with_file
        != run("predict", "run", IRIS, "--noise", "noise.json").stdout
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"gates": [{"kraus": [[[1, 0], [0, 0.9]]]}]}, "gates[0]: the channel is not trace preserving"),
        ({"gates": [{"pauli": {"X": 0.6, "Z": 0.6}}]}, "not trace preserving"),
        ({"gates": [{"transfer": np.diag([1, 1, -1, 1]).tolist()}]}, "not completely positive"),
        (
            {"qubits": [{"index": 3, "t1": 1e-5, "t2": 3e-5}]},
            "qubits[0]: T2 is 3e-05, but cannot be above twice T1",
        ),
        ({"gates": [{"depolarising": 0.1}]}, "'depolarising' is not a key"),
        ({"gates": [{"names": ["ccx"], "depolarizing": 0.1}]}, "ccx has 3 qubits"),
        ({"gates": [{"names": ["x"], "pauli": {"XX": 0.1}}]}, "it is for a gate of 1 qubit"),
        ({"gates": [{"names": ["x"], "qubits": [[0, 1]], "depolarizing": 0.1}]}, "x has 1 qubit"),
        ({"gates": [{"depolarizing": "0.1"}]}, "gates[0]: type must be number"),
        ({"gates": [{"except": ["rz."], "depolarizing": 0.1}]}, "there is no gate 'rz.'"),
        ({"gates": [{"duration": 1e-7}]}, "no qubit has a t1"),
        ({"qubits": [{"readout": [0.1, 2]}]}, "readout is 2"),
    ],
)
def test_a_wrong_file_is_refused_by_place_and_cause(content, message):
    error = refusal(
        "sample", write("c.qasm", "qubit q; x q;"), "--noise", write("noise.json", json.dumps(content))
    )
    assert "noise.json: " in error and message in error


def test_what_qnag_lacks_of_aers_models_is_refused_by_name():
    wide, correlated, on_barrier = aer.NoiseModel(), aer.NoiseModel(), aer.NoiseModel()
    wide.add_all_qubit_quantum_error(aer.depolarizing_error(0.1, 3), "ccx")
    correlated.add_readout_error(np.full((4, 4), 0.25), [0, 1])
    on_barrier.add_all_qubit_quantum_error(aer.depolarizing_error(0.1, 1), "barrier")
    for model, message in [
        (wide, "'ccx' has 3 qubits"),
        (correlated, "several qubits"),
        (on_barrier, "barrier"),
    ]:
        with pytest.raises(qnag.InputError, match=message):
            qnag.NoiseModel.from_qiskit(model)
