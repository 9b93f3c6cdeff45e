"""What the optimizers take from the circuit: its start, its curvature and its shifts."""

import numpy as np
import pytest
import qnag.qiskit
from command import EXAMPLES
from qiskit import transpile
from qiskit.circuit.library import QAOAAnsatz
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp
from qiskit_algorithms import QAOA

import qnag

EDGES = [(i, (i + 1) % 8) for i in range(8)] + [(i, i + 4) for i in range(4)]
CUT = SparsePauliOp.from_sparse_list([("ZZ", list(edge), 1) for edge in EDGES], 8)
GOOD_START = np.array([0.5, 0.3, -0.2, -0.4])


def molecule(name, **options):
    return qnag.Expectation(
        qnag.Circuit.from_qasm(EXAMPLES / f"{name}.qasm"), (EXAMPLES / f"{name}.txt").read_text(), **options
    )


@pytest.mark.parametrize("name", ["h4", "lih"])
def test_uccsd_starts_at_hartree_fock_and_its_first_step_is_nearly_newtons(name):
    energy = molecule(name)
    values = qnag.minimize(energy).history.value
    assert values[0] == energy.value(np.zeros(len(energy.parameters)))
    assert values[1] - values[-1] < 1.6e-3 < values[0] - values[-1]
    assert qnag.minimize(energy, "random", steps=0).value > values[0] + 0.01


@pytest.mark.parametrize(
    ("terms", "is_zero"), [("-1 Z0 - Z1 + 0.1 X0", True), ("-1 Z0 + Z1", False), ("-1 Z0 - 1e-4 Z1", False)]
)
def test_zeros_are_the_start_only_if_the_curvature_there_passes(terms, is_zero):
    circuit = qnag.Circuit(2).ry("a", 0)
    circuit.sx(1).rz(circuit.parameter("b") + np.pi, 1).sx(1)  # RY, as a transpiler writes it
    assert (not qnag.minimize(qnag.Expectation(circuit, terms), steps=0).x.any()) == is_zero


def test_whole_curvature_needs_fewer_evaluations_than_recent_curvature():
    random = np.random.default_rng(0)
    rotation = np.linalg.qr(random.normal(size=(40, 40)))[0]
    hessian = rotation * np.logspace(0, 4, 40) @ rotation.T
    runs = [
        qnag.minimize(
            lambda x: (x @ hessian @ x / 2, hessian @ x),
            np.ones(40),
            jac=True,
            optimizer=name,
            callback=lambda step: step.value < 1e-9,
        )
        for name in ("auto-nag", "lbfgs")
    ]
    assert runs[0].value < 1e-9 and 3 * runs[0].evaluations < runs[1].evaluations


def test_an_excitations_gradient_from_shots_is_unbiased_on_four_circuits():
    exact, sampled = molecule("h4"), molecule("h4", shots=10**12)
    point = np.random.default_rng(0).normal(size=26)
    assert sampled.value_and_gradient(point)[1] == pytest.approx(exact.value_and_gradient(point)[1], abs=3e-5)
    # Of H2's three excitations, each single has two rotations. The other three circuits are values.
    assert qnag.minimize(molecule("h2", shots=10), optimizer="adam", steps=1).total_shots == 10 * (3 * 4 + 3)


def test_shots_go_to_the_group_that_varies_and_bring_no_bias():
    circuit = qnag.Circuit(2).ry(0.2, 1)
    energy = qnag.Expectation(circuit, "10 Z0 + X0 + 3 Z1", shots=400)
    values, errors = np.array([energy.estimate() for _ in range(4000)]).T
    by_weight = np.sqrt(9 * np.sin(0.2) ** 2 / 365 + 1 / 35)
    assert values.mean() == pytest.approx(10 + 3 * np.cos(0.2), abs=4 * values.std() / 4000**0.5)
    assert values.std() < 0.75 * by_weight
    assert np.sqrt((errors**2).mean()) == pytest.approx(values.std(), rel=0.06)


def test_qaoa_on_shots_takes_two_circuits_a_parameter_here_and_on_hardware():
    circuit = transpile(QAOAAnsatz(CUT, reps=2), basis_gates=["h", "rx", "rzz"])
    exact = qnag.Expectation(circuit, CUT)
    best = qnag.minimize(exact, GOOD_START).value
    on_hardware = qnag.qiskit.EstimatorObjective(
        StatevectorEstimator(seed=np.random.default_rng(0)), circuit, CUT
    )
    for objective in (exact, on_hardware):
        found = qnag.minimize(objective, GOOD_START + 0.1, shots=200, steps=25)
        assert found.total_shots == 200 * (25 * 9 + 2)
        assert exact.value(found.x) < best + 0.15 < exact.value(GOOD_START + 0.1)


@pytest.mark.parametrize("seed", [1, np.random.default_rng(1)])
def test_qiskits_qaoa_improves_on_a_good_start(seed):
    exact = qnag.Expectation(QAOAAnsatz(CUT, reps=2), CUT)
    solver = QAOA(
        qnag.qiskit.Sampler(seed=seed), qnag.qiskit.Optimizer(maxiter=20), reps=2, initial_point=GOOD_START
    )
    end = exact.value(solver.compute_minimum_eigenvalue(CUT).optimal_point)
    assert end < qnag.minimize(exact, GOOD_START).value + 0.04 < exact.value(GOOD_START)


def test_a_seeded_sampler_does_not_hold_qaoa_on_a_level_bound():
    pairs = [("ZZ", [a, b], 1) for a in range(4) for b in range(a)]
    cost = SparsePauliOp.from_sparse_list([*pairs, ("Z", [0], 0.5)], 4)
    solver = QAOA(qnag.qiskit.Sampler(seed=3), qnag.qiskit.Optimizer(), initial_point=np.array([0.1, 0.1]))
    assert (
        qnag.Expectation(QAOAAnsatz(cost), cost).value(solver.compute_minimum_eigenvalue(cost).optimal_point)
        < -1.3
    )


@pytest.mark.parametrize("scale", [0.1, 1, 100, 1000])
def test_a_noisy_function_may_have_any_scale(scale):
    random = np.random.default_rng(0)
    found = qnag.minimize(
        lambda x: ((x / scale - 1) ** 2).sum() + random.normal() / scale / 1000, np.zeros(3), noisy=True
    )
    assert found.x / scale == pytest.approx(1, abs=0.05)


def test_an_interrupt_inside_the_callback_leaves_a_run_to_resume():
    def interrupt(step):
        if step.step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        qnag.minimize(molecule("h2", shots=20), steps=9, out="run", callback=interrupt)
    assert (qnag.resume("run").x == qnag.minimize(molecule("h2", shots=20), steps=9).x).all()
