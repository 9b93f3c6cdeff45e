"""Sums of objectives: their shots, their run folders and their refusals, against closed forms."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import refusal, result, run
from qiskit import qasm3
from qiskit.quantum_info import Statevector

import qnag

TURN = qnag.Circuit(1).ry("a", 0)
PAIR = qnag.Circuit(2).ry("a", 0).ry("b", 1)
POINT = np.array([0.7, 1.9])


def mixed(shots=None, seed=0):
    """It has each kind of term, on two circuits."""
    return (
        2 * qnag.Expectation(PAIR, "Z0", shots=shots, seed=seed)
        - qnag.Expectation(qnag.Circuit(1).ry("b", 0), "X0", shots=shots and 4 * shots)
        + 3 * qnag.Fidelity(PAIR, [0, 0, 1, 0])
        + qnag.Probabilities(PAIR, [1]).cvar([0, 2], 0.9)
        + 0.5
    )


def closed_form(point):
    a, b = np.moveaxis(point, -1, 0)
    one = np.sin(b / 2) ** 2
    return 2 * np.cos(a) - np.sin(b) + 3 * np.cos(a / 2) ** 2 * one + 2 * np.maximum(one - 0.1, 0) / 0.9 + 0.5


SLOPES = np.array([closed_form(POINT + step) - closed_form(POINT - step) for step in 1e-6 * np.eye(2)]) / 2e-6


class Bowl(qnag.Objective):
    parameters = ("c", "a")

    def value(self, point=()):
        return ((point - np.array([1, np.pi])) ** 2).sum(-1)

    def value_and_gradient(self, point):
        return self.value(point), 2 * (point - np.array([1, np.pi]))


def test_an_exact_sum_takes_a_point_or_a_batch():
    total, points = pickle.loads(pickle.dumps(mixed())), np.random.default_rng(0).normal(size=(3, 4, 2))
    assert np.allclose(total(points), closed_form(points))
    assert np.allclose(total.value_and_gradient([POINT, POINT])[1], SLOPES)
    assert np.allclose(total.value_and_gradient(POINT)[1], SLOPES)
    assert total.estimate(POINT) == pytest.approx((closed_form(POINT), 0))
    assert total(np.zeros((0, 2))).shape == (0,)


def test_terms_of_one_circuit_share_a_simulation():
    fidelity = qnag.Fidelity(PAIR, [1, 0, 0, 0], precision="single")
    shared = qnag.Expectation(PAIR.copy(), "Z0", precision="single") + fidelity
    apart = qnag.Expectation(PAIR, "Z0") + fidelity
    assert shared.explain().count(shared.method) < apart.explain().count(shared.method)


def test_shots_are_unbiased_and_their_error_is_the_binomial_one():
    total, draws = mixed(shots=100), 2000
    values, gradients = total.value_and_gradient(np.tile(POINT, (draws, 1)))
    error = np.sqrt(4 * np.sin(POINT[0]) ** 2 / 100 + np.cos(POINT[1]) ** 2 / 400)
    assert abs(values.mean() - closed_form(POINT)) < 4 * error / np.sqrt(draws)
    assert (abs(gradients.mean(0) - SLOPES) < 4 * gradients.std(0) / np.sqrt(draws)).all()
    assert values.std() == pytest.approx(error, rel=0.06)
    assert np.mean([total.estimate(POINT).std_error for _ in range(100)]) == pytest.approx(error, rel=0.05)


def test_each_call_draws_new_shots_and_a_seed_repeats_them():
    def series(seed):
        total = mixed(10**6, seed)
        return [(total + 0)(POINT) for _ in range(3)]

    assert series(1) == series(1) != series(2) and len(set(series(1))) == 3


@pytest.mark.parametrize("shots", [200, "auto"])
def test_minimize_gives_its_shots_to_each_expectation(shots):
    """The sum is cos(a) + cos(b) / 2 + 2 cos²(a / 2) sin²(b / 2), which is least at a = b = pi."""
    total = (
        qnag.Expectation(PAIR, "Z0")
        + qnag.Expectation(PAIR, "Z1") / 2
        + 2 * qnag.Fidelity(PAIR, [0, 0, 1, 0])
    )
    found = qnag.minimize(total, [2, 2], shots=shots, shot_budget=10**6)
    assert found.exact_value == pytest.approx(-1.5, abs=0.01) and found.exactness == "sampled"
    assert 0.9e6 < found.total_shots <= 1e6 and found.stop_reason == "shot_limit"


def test_a_term_with_no_exact_value_is_estimated_or_refused():
    total = 3 * qnag.Expectation(TURN, "Z0", noise="depolarizing=0.2", method="trajectories") + 1
    with pytest.raises(qnag.InputError, match="shots="):
        total([1])
    value, error = total.estimate([1])
    assert abs(value - (2.4 * np.cos(1) + 1)) < 4 * error < 0.4
    found = qnag.minimize(total, [2.5], steps=100)
    assert found.exact_value is None and abs(found.value + 1.4) < 4 * found.std_error


def test_minimize_puts_its_noise_on_each_term():
    total = qnag.Expectation(TURN, "Z0") + 1
    assert qnag.minimize(total, noise="readout=0.1").value == pytest.approx(0.2)


def test_a_users_own_objective_is_a_term():
    total = qnag.Expectation(TURN, "Z0") + 2 * Bowl()
    assert total.parameters == ["a", "c"] and np.allclose(total([[np.pi, 1], [np.pi, 0]]), [-1, 1])
    assert np.allclose(qnag.minimize(total, starts=2).x, [np.pi, 1], atol=1e-5)
    assert np.allclose(qnag.minimize(Bowl() + 1).x, [1, np.pi], atol=1e-5)
    assert qnag.minimize(total, [3, 1], shots=100, steps=200).exact_value == pytest.approx(-1, abs=0.01)


def test_a_sum_on_one_circuit_has_a_metric_several_starts_and_an_export():
    total = 1 - qnag.Fidelity(PAIR, [0, 0.6, 0, 0.8]) + 0 * qnag.Expectation(PAIR, "Z0")
    found = qnag.minimize(total, optimizer="natural-nag", starts=3, out="run")
    assert found.starts["worst"] < 1e-8 and (found.exactness, found.device) == ("exact", "cpu")
    assert (
        abs(Statevector(qasm3.loads(run("export", "run").stdout)).inner(Statevector([0, 0.6, 0, 0.8])))
        > 1 - 1e-8
    )
    qnag.minimize(mixed(), steps=1, out="several")
    assert "several circuits" in refusal("export", "several")


def test_a_fidelity_with_a_wide_circuit_pickles_and_resumes():
    """On each of 40 qubits, the overlap of two turns is the cosine of half their difference."""
    circuit, target = qnag.Circuit(40), qnag.Circuit(40)
    for qubit in range(40):
        circuit.ry("a", qubit)
        target.ry(0.3, qubit)
    fidelity = pickle.loads(pickle.dumps(qnag.Fidelity(circuit, target)))
    assert fidelity([0.5]) == pytest.approx(np.cos(0.1) ** 80)
    qnag.minimize(1 - fidelity, [0.5], out="run", callback=lambda step: True)
    assert qnag.resume("run").x == pytest.approx(0.3, abs=1e-5)


@pytest.mark.parametrize(
    "make",
    [
        qnag.State,
        qnag.Probabilities,
        qnag.Kernel,
        lambda circuit, **options: qnag.Fidelity(circuit, [0, 1], **options),
    ],
)
def test_each_measurement_names_its_method(make):
    for measurement in (make(TURN), make(TURN, method="state-vector")):
        assert (measurement.method, measurement.device) == ("state-vector", "cpu")
        assert "state-vector" in measurement.explain()


@pytest.mark.parametrize("shots", [None, 50])
def test_a_killed_sum_resumes_to_the_same_bits(shots):
    options = {"optimizer": "adam", "steps": 60, "tolerance": 0, "checkpoint_every": 0}
    total = mixed(shots) + qnag.Expectation(TURN, "X0", noise=qnag.NoiseModel().amplitude_damping(0.1, "ry"))
    Path("job").write_bytes(pickle.dumps((total, options)))
    program = (
        "import os, pickle, qnag; total, options = pickle.load(open('job', 'rb'));"
        "qnag.minimize(total, out='run', callback=lambda step: step.step == 20 and os._exit(9), **options)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    qnag.resume("run", callback=lambda step: step.step == 40)
    assert result("resume", "run")["parameters"] == qnag.minimize(total, out="whole", **options).parameters


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: qnag.minimize(mixed() + Bowl(), out="run"), "Objective of your own"),
        (lambda: qnag.minimize(Bowl() + 1, out="run"), "out can be used only"),
        (lambda: qnag.minimize(mixed(), optimizer="natural-nag", out="run"), "metric of one circuit"),
        (lambda: qnag.minimize(qnag.Fidelity(TURN, [0, 1]), shots=10), "always exact"),
        (lambda: (np.inf * mixed())(POINT), "finite"),
        (lambda: qnag.Probabilities(PAIR).cvar([1, 2]), "each of the 4 outcomes"),
        (lambda: qnag.Probabilities(TURN).cvar([1, 2], 0), "alpha is 0"),
    ],
)
def test_what_a_sum_cannot_do_is_refused(call, cause):
    with pytest.raises(qnag.InputError, match=cause):
        call()
    assert not Path("run/checkpoint.json").exists()
