"""A keyword is honoured or refused, and None leaves an objective's own setting alone."""

import numpy as np
import pytest
import scipy.optimize

import qnag

CIRCUIT = qnag.Circuit(1).ry("t", 0)


def test_none_keeps_an_expectations_noise_shots_and_seed():
    energy = qnag.Expectation(CIRCUIT, "Z0", noise="readout=0.1", shots=100, seed=5)
    plain = qnag.minimize(energy, [1.0], steps=3)
    assert qnag.minimize(energy, [1.0], steps=3, noise=None, shots=None, seed=None).x == plain.x
    assert qnag.minimize(energy, [1.0], steps=3, seed=0).x != plain.x


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: qnag.minimize(np.cos, [1.0], explain=True), "explain"),
        (lambda: qnag.minimize(qnag.Expectation(CIRCUIT, "Z0"), checkpoint_every=1), "out="),
        (lambda: qnag.resume("run", device="gpu:99"), "has no gpu:99"),
        (
            lambda: scipy.optimize.minimize(
                np.cos, [1.0], method=qnag.scipy_method, options={"maxiter": 1, "steps": 9}
            ),
            "only one",
        ),
    ],
)
def test_a_keyword_that_could_not_act_is_refused(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
