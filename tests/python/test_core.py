import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import scipy.optimize
from command import EXAMPLES, IRIS, result

import qnag

ISING = qnag.Observable.parse((EXAMPLES / "ising.txt").read_text())


def layers(qubits, count):
    circuit = qnag.Circuit(qubits)
    for layer in range(count):
        for q in range(qubits):
            circuit.ry(f"t[{layer},{q}]", q)
        for q in range(qubits - 1):
            circuit.cx(q, q + 1)
    return circuit


def test_values_and_gradients_of_a_point_and_a_batch():
    circuit = qnag.Circuit(1)
    a, b = circuit.parameter("a"), circuit.parameter("b")
    expectation = qnag.Expectation(circuit.rx(np.float64(2) * a**2 - 1 / b.apply("exp"), 0), "Z0")
    points = np.random.default_rng(0).normal(size=(5, 9, 2))
    angles = 2 * points[..., 0] ** 2 - np.exp(-points[..., 1])
    slopes = -np.sin(angles)[..., None] * np.stack([4 * points[..., 0], np.exp(-points[..., 1])], -1)
    for copy in (expectation, pickle.loads(pickle.dumps(expectation))):
        values, gradients = copy.value_and_gradient(points)
        assert np.allclose(values, np.cos(angles)) and np.allclose(gradients, slopes)
        assert np.allclose(
            copy.value_and_gradient(dict(zip("ab", points[0, 0], strict=True)))[1], slopes[0, 0]
        )


def test_shots_differ_from_call_to_call_and_repeat_with_the_seed():
    series = [
        [e.value([1.0]) for _ in range(10)]
        for e in (qnag.Expectation(layers(1, 1), "Z0", shots=10**6) for _ in range(2))
    ]
    assert series[0] == series[1]
    assert len(set(series[0])) > 8


def test_errors_are_ordinary_exceptions():
    for mistake in [
        lambda: qnag.Circuit(2).cx(0, 2),
        lambda: qnag.Circuit.from_qasm("qubit q; nope q;"),
        lambda: qnag.Observable.parse("1j X0"),
        lambda: qnag.Expectation(layers(2, 1), "Z0").value([1]),
        lambda: qnag.Circuit(60).state(),
    ]:
        with pytest.raises(ValueError) as caught:
            mistake()
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    with pytest.raises(ZeroDivisionError):
        qnag.minimize(lambda x: 1 / 0, [1.0])


def test_minimize_gives_a_result_that_shows_and_pickles():
    seen = []
    found = qnag.minimize(qnag.Expectation(layers(6, 8), ISING), callback=seen.append)
    assert found.value == pytest.approx(ISING.ground_energy(), rel=1e-2)
    assert [step.step for step in seen] == list(range(1, found.steps + 1))
    assert "<polyline" in pickle.loads(pickle.dumps(found))._repr_html_()
    found.write_report("report.html")
    assert "Gap to the exact value" in Path("report.html").read_text()


def test_a_callback_stops_a_run_and_resume_finishes_it():
    expectation = qnag.Expectation(layers(6, 2), ISING, shots=20)
    stopped = qnag.minimize(expectation, steps=40, out="run", callback=lambda step: step.step == 10)
    assert (stopped.stop_reason, stopped.steps) == ("interrupted", 10)
    assert qnag.resume("run").parameters == qnag.minimize(expectation, steps=40).parameters
    assert qnag.train(IRIS, cv=3).cv_accuracy == result("train", "--cv", 3)["cv_accuracy"]


def test_ctrl_c_reaches_a_long_call_that_has_released_the_gil():
    expectation = qnag.Expectation(layers(16, 4), ISING)
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        qnag.minimize(expectation, optimizer="adam", steps=10**9, tolerance=0)
    assert qnag.minimize(expectation, steps=2).stop_reason == "step_limit"


def test_import_loads_no_framework_and_a_fork_pool_works_after_threads():
    code = """
import multiprocessing, sys, numpy, qnag
assert not {"scipy", "sklearn", "qiskit", "pennylane", "torch"} & set(sys.modules)
qnag.set_threads(2)
expectation = qnag.Expectation(qnag.Circuit(1).ry("t", 0), "Z0")
batch = numpy.zeros((500, 1))
expectation.value(batch)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(sum(values.sum() for values in pool.map(expectation.value, [batch, batch])))
"""
    assert subprocess.check_output([sys.executable, "-c", code], timeout=60, text=True) == "1000.0\n"


@pytest.mark.parametrize("jac", [scipy.optimize.rosen_der, "2-point", None])
def test_scipy(jac):
    found = scipy.optimize.minimize(scipy.optimize.rosen, [-1.2, 1], jac=jac, method=qnag.scipy_method)
    assert np.allclose(found.x, 1, atol=1e-6)
    assert found.success


def test_scipy_honours_or_refuses_each_argument():
    def solve(**options):
        return scipy.optimize.minimize(
            lambda x, c: ((x - c) ** 4).sum(), [0.0, 0, 0], args=(2,), method=qnag.scipy_method, **options
        )

    def stop(intermediate_result):
        raise StopIteration

    assert np.allclose(solve(bounds=[(0, 1), (None, 0.5), (3, None)]).x, [1, 0.5, 3], atol=1e-6)
    assert np.allclose(solve(bounds=scipy.optimize.Bounds(-1, 1)).x, 1, atol=1e-6)
    assert solve(callback=stop).nit == 1
    points = []
    assert solve(callback=points.append, options={"maxiter": 3}).nit == len(points) == 3
    with pytest.raises(ValueError, match="constraints"):
        solve(constraints={"type": "eq", "fun": sum})


@pytest.mark.parametrize("layers", [1, 30, 3000])
def test_single_precision_keeps_its_stated_error(layers):
    circuit = qnag.Circuit(5)
    for layer in range(layers):
        for q in range(5):
            circuit.ry(f"a{layer}_{q}", q).rz(f"b{layer}_{q}", q).cx(q, (q + 1) % 5)
    double, single = (
        qnag.Expectation(circuit, "0.5 Z0 + 0.5 X1 Y3", precision=p) for p in ("double", "single")
    )
    for reach in (1e-3, 3):  # tiny angles round the worst
        point = np.random.default_rng(0).uniform(-reach, reach, 10 * layers)
        gap = np.hstack(double.value_and_gradient(point)) - np.hstack(single.value_and_gradient(point))
        assert np.abs(gap).max() < 1e-6 + 1e-8 * 15 * layers
