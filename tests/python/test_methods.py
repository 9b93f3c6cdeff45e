"""What each job gets from the table of methods at sizes beyond a state vector, against closed forms."""

import json
import math
import os
import resource
import subprocess

import numpy as np
import pytest
from command import QNAG
from qiskit import QuantumCircuit
from qiskit.circuit.library import XXPlusYYGate

import qnag


def ladder(angles, trained=False):
    circuit = qnag.Circuit(len(angles))
    for q, angle in enumerate(angles):
        circuit.ry(f"t{q}" if trained else angle, q)
    for q in range(len(angles) - 1):
        circuit.cx(q, q + 1)
    return circuit


def hopping(qubits):
    circuit = qnag.Circuit(qubits).x(0)
    for q in range(qubits - 1):
        circuit.excite(f"t{q}", [q], [q + 1])
    return circuit


def amplitudes_of_hopping(point):
    return np.cumprod([1, *np.sin(point / 2)]) * [*np.cos(point / 2), 1]


@pytest.mark.parametrize("errors", [(0, 0), (0.02, 0.1)])
def test_a_wide_circuit_has_marginals_and_their_jacobian(errors):
    angles = np.linspace(0.05, 0.2, 80)
    noise = qnag.NoiseModel().readout(*errors) if any(errors) else None
    found = qnag.Probabilities(ladder(angles, trained=True), [79], noise=noise)
    z, scale = np.cos(angles).prod(), 1 - sum(errors)
    read = errors[1] - errors[0] + scale * z
    assert found.value(angles) == pytest.approx([(1 + read) / 2, (1 - read) / 2], abs=1e-12)
    assert found.jacobian(angles)[1] == pytest.approx(scale * z * np.tan(angles) / 2, abs=1e-10)


def test_a_chain_has_the_overlap_of_two_wide_circuits():
    angles, others = np.linspace(0.1, 2, 100), np.linspace(0.2, 1.8, 100)
    value, gradient = qnag.Fidelity(ladder(angles, trained=True), ladder(others)).value_and_gradient(angles)
    expected = np.prod(np.cos((angles - others) / 2) ** 2)
    assert value == pytest.approx(expected, rel=1e-10)
    assert gradient == pytest.approx(-expected * np.tan((angles - others) / 2), abs=1e-12)


@pytest.mark.parametrize("qubits", [6, 38, 90])
def test_the_subspace_has_overlaps_and_the_metric(qubits):
    circuit = hopping(qubits)
    point, other = np.linspace(2.2, 2.9, qubits - 1), np.linspace(2.4, 3.0, qubits - 1)
    expected = (amplitudes_of_hopping(point) @ amplitudes_of_hopping(other)) ** 2
    assert qnag.Fidelity(circuit, circuit.bind(other), method="subspace").value(point) == pytest.approx(
        expected
    )
    reached = np.cumprod([1, *np.sin(point[:-1] / 2) ** 2])
    metric = qnag.Expectation(circuit, "Z0", method="subspace").metric(point)
    assert metric == pytest.approx(np.diag(reached / 4), abs=1e-12)


def test_the_subspace_keeps_the_global_phase():
    circuit = hopping(5).s(4).p("t0", 1).rz(0.3, 2).h(3).z(3).h(3).x(3)
    point = np.array([2.0, 1.5, 2.5, 1.0])
    phases = np.exp(1j * np.array([-0.15, 2.0 - 0.15, 0.15, -0.15, math.pi / 2 - 0.15]))
    expected = np.zeros(32, complex)
    expected[2 ** np.arange(5)] = amplitudes_of_hopping(point) * phases
    assert qnag.State(circuit, method="subspace").value(point) == pytest.approx(expected, abs=1e-12)


def test_an_expression_that_is_spelled_twice_is_one_angle():
    lines = ['include "stdgates.inc"; input float a; input float t; qubit[70] q; x q[0];']
    lines += [f"rxx(a * t) q[{q}], q[{q + 1}]; ryy(t * a) q[{q}], q[{q + 1}];" for q in range(69)]
    energy = qnag.Expectation("OPENQASM 3;" + "\n".join(lines), "Z69", method="subspace")
    assert energy.value([1.5, 1.0]) == pytest.approx(1 - 2 * math.sin(1.5) ** 138)


@pytest.mark.parametrize("noise", [None, "depolarizing=1e-13"])
def test_cones_follow_conditions_that_share_one_bit(noise):
    lines = ['OPENQASM 3; include "stdgates.inc"; input float t; qubit[200] q; bit c;']
    for q in range(0, 200, 2):
        lines.append(f"ry(t) q[{q}]; c = measure q[{q}]; if (c) x q[{q + 1}]; else h q[{q + 1}];")
    energy = qnag.Expectation("\n".join(lines), " + ".join(f"Z{q} + X{q}" for q in range(200)), noise=noise)
    value, gradient = energy.value_and_gradient([0.7])
    assert (value, *gradient) == pytest.approx((200 * math.cos(0.7), -200 * math.sin(0.7)))


@pytest.mark.parametrize(("qubits", "method"), [(17, "state-vector"), (17, "density-matrix"), (90, "chain")])
def test_a_long_term_is_exact_under_uneven_readout_errors(qubits, method):
    circuit = qnag.Circuit(qubits)
    for q in range(qubits):
        circuit.ry("t", q)
    term = " ".join(f"{'XZ'[q % 2]}{q}" for q in range(qubits))
    energy = qnag.Expectation(circuit, term, noise=qnag.NoiseModel().readout(0.01, 0.03), method=method)
    means = [0.02 + 0.96 * (math.sin, math.cos)[q % 2](0.8) for q in range(qubits)]
    assert energy.value([0.8]) == pytest.approx(math.prod(means), rel=1e-9)


def test_a_grid_with_no_noise_is_sampled_by_finishing_its_qubits_early():
    columns, qubits = 11, 77
    edges = [(q, q + 1) for q in range(qubits) if (q + 1) % columns]
    edges += [(q, q + columns) for q in range(qubits - columns)]
    circuit = qnag.Circuit(qubits)
    for q in range(qubits):
        circuit.h(q)
    for u, v in edges * 2:
        circuit.rzz(0.25, u, v)
    for q in range(qubits):
        circuit.rx(0.6, q)
    counts = circuit.sample(shots=200)
    spins = np.array([[1 - 2 * int(bit) for bit in key[::-1]] for key in counts])
    u, v = np.transpose(edges)
    decay = math.cos(0.5) ** (np.bincount(np.ravel(edges)) - 1)
    expected = np.mean(math.sin(1.2) * math.sin(0.5) * (decay[u] + decay[v]) / 2)
    found = np.average((spins[:, u] * spins[:, v]).mean(1), weights=list(counts.values()))
    assert found == pytest.approx(expected, abs=0.03)


def test_shots_name_the_method_that_draws_them():
    circuit = hopping(60).bind(np.full(59, 2.9))
    assert qnag.Expectation(circuit, "X58 X59", method="subspace").method == "subspace"
    energy = qnag.Expectation(circuit, "X0 X1 + Z59", shots=4000)
    assert f"Method {energy.method} on 60 qubits, by shots" in energy.explain()
    amplitudes = amplitudes_of_hopping(np.full(59, 2.9))
    value, error = energy.estimate()
    assert abs(value - (2 * amplitudes[0] * amplitudes[1] + 1 - 2 * amplitudes[-1] ** 2)) < 5 * error
    with pytest.raises(
        qnag.InputError, match=f"subspace measures only Z.* The method {energy.method} can run it"
    ):
        qnag.Expectation(circuit, "X0 X1 + Z59", shots=4000, method="subspace")


def test_the_method_does_not_change_a_run():
    circuit = qnag.Circuit(10)
    for layer in range(9):
        for q in range(10):
            circuit.ry(f"a{layer}_{q}", q).rz(f"b{layer}_{q}", q)
        for q in range(layer % 2, 9 if layer < 6 else 0, 2):
            circuit.cx(q, q + 1)
    field = " + ".join(f"X{q} X{q + 1} + Z{q}" for q in range(9))
    values = [
        qnag.minimize(qnag.Expectation(circuit, field, method=method), steps=10).value
        for method in ("state-vector", "chain", "light-cone", "density-matrix")
    ]
    assert np.ptp(values) < 1e-8


def test_too_little_memory_refuses_a_value_but_not_shots(tmp_path):
    lines = ['OPENQASM 3; include "stdgates.inc"; qubit[14] q;']
    for layer in range(3):
        lines += ["ry(0.3) q;", *(f"cx q[{a}], q[{b}];" for a in range(14) for b in range(a))]
        lines += [f"reset q[{q}];" for q in range(4 * layer, 4 * layer + 4)]
    (tmp_path / "c.qasm").write_text("\n".join([*lines, "ry(0.2) q;"]))
    (tmp_path / "h.txt").write_text(" ".join(f"X{q}" for q in range(14)))

    def run(*flags):
        return subprocess.run(
            [QNAG, "eval", "c.qasm", "h.txt", "--json", "--threads", "1", *flags],
            capture_output=True,
            text=True,
            check=False,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (200 << 20, 200 << 20)),
        )

    refused = run()
    assert refused.returncode == 2 and "of memory" in refused.stderr and "give shots" in refused.stderr
    assert json.loads(run("--shots", "20").stdout)["method"] == "trajectories"


@pytest.mark.parametrize(
    ("qubits", "options"), [(80, {}), (5, {"method": "chain"}), (5, {"device": "gpu:0"})]
)
def test_a_kernel_needs_no_amplitudes(qubits, options):
    rows = np.random.default_rng(0).uniform(0, 0.4, (7, qubits))
    expected = (np.cos((rows[:, None] - rows) / 2) ** 2).prod(-1)
    kernel = qnag.Kernel(ladder(rows[0], trained=True), **options)
    assert kernel(rows) == pytest.approx(expected, abs=1e-12)
    assert kernel(rows[:2], rows[2:]) == pytest.approx(expected[:2, 2:], abs=1e-12)


@pytest.mark.parametrize("method", ["auto", "state-vector", "chain"])
def test_a_condition_on_a_misread_bit_is_exact_beyond_a_density_matrix(method):
    lines = ['OPENQASM 3; include "stdgates.inc"; input float t; qubit[16] q; bit c; ry(t) q[0];']
    lines += ["c = measure q[0]; if (c) x q[1];", *(f"cx q[{q}], q[{q + 1}];" for q in range(1, 15))]
    lines += [f"cx q[{q - 1}], q[{q}]; cx q[{q - 1}], q[{q}];" for q in range(15, 1, -1)]
    noise = qnag.NoiseModel().readout(0.02, 0.1)
    value, gradient = qnag.Expectation(
        "\n".join(lines), "Z15", noise=noise, method=method
    ).value_and_gradient([0.7])
    assert value == pytest.approx(0.08 + 0.88 * (0.08 + 0.88 * math.cos(0.7)))
    assert gradient == pytest.approx([-(0.88**2) * math.sin(0.7)])


@pytest.mark.parametrize(("qubits", "method"), [(4, "subspace"), (100, "auto")])
def test_a_light_cone_keeps_a_count_that_the_circuit_conserves(qubits, method):
    """One particle hops by 2 x 2 rotations."""
    circuit, amplitudes = QuantumCircuit(qubits), np.eye(qubits, dtype=complex)[1]
    circuit.x(1)
    hop = XXPlusYYGate(0.9, 0.3)
    for layer in range(qubits // 2 - 1):
        for q in range(layer % 2, qubits - 1, 2):
            circuit.append(hop, [q, q + 1])
            amplitudes[q : q + 2] = hop.to_matrix()[1:3, 1:3] @ amplitudes[q : q + 2]
    energy = qnag.Expectation(circuit, "Z0", method=method)
    assert energy.method == "subspace"
    assert energy.value() == pytest.approx(1 - 2 * abs(amplitudes[0]) ** 2, abs=1e-12)
    marginal = qnag.Probabilities(circuit, [0], method=method).value()
    assert marginal[1] == pytest.approx(abs(amplitudes[0]) ** 2, abs=1e-12)


def test_a_refused_overlap_names_its_real_obstacle():
    circuit = ladder(np.full(70, 0.3), trained=True)
    with pytest.raises(qnag.InputError, match="takes at most 62 qubits"):
        qnag.Fidelity(circuit, circuit.bind(np.full(70, 0.2)), method="state-vector")
