import numpy as np
import pytest
from scipy.optimize import lsq_linear, minimize, rosen, rosen_der

import qnag


@pytest.mark.parametrize("with_gradient", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_bounded_least_squares_as_scipy_solves_it(seed, with_gradient):
    random = np.random.default_rng(seed)
    size = 2 + 2 * seed
    matrix, target = random.normal(size=(size + 2, size)), 3 * random.normal(size=size + 2)
    lower, upper = random.choice([-np.inf, -0.3, 0], size), random.choice([np.inf, 0.4, 1e10], size)

    def loss(x):
        assert (lower <= x).all() and (x <= upper).all()
        return np.sum((matrix @ x - target) ** 2)

    found = minimize(
        loss,
        random.normal(size=size),
        jac=(lambda x: 2 * matrix.T @ (matrix @ x - target)) if with_gradient else None,
        bounds=list(zip(lower, upper, strict=True)),
        method=qnag.scipy_method,
    )
    assert found.success
    assert found.fun == pytest.approx(
        2 * lsq_linear(matrix, target, (lower, upper), method="bvls").cost, rel=1e-7
    )
    assert found.nit < 40 + 8 * size


def test_a_bound_that_is_never_met_changes_nothing():
    free, bounded = (
        minimize(rosen, [0.5, 2.0], jac=rosen_der, bounds=bounds, method=qnag.scipy_method)
        for bounds in (None, [(-1e10, 1e10)] * 2)
    )
    assert bounded.fun < 1e-18 and abs(bounded.nit - free.nit) <= 3


@pytest.mark.parametrize(
    "optimizer", ["auto-nag", "nag", "momentum", "gd", "adam", "lbfgs", "natural-nag", "spsa"]
)
def test_each_optimizer_ends_on_the_bound(optimizer):
    energy = qnag.Expectation(qnag.Circuit(2).ry("a", 0).ry("b", 1), "Z0 + X1")
    found = qnag.minimize(energy, [0.5, 0.1], bounds=[(0, 1), (None, None)], optimizer=optimizer)
    assert found.x == pytest.approx([1, -np.pi / 2], abs=0.1 if optimizer == "spsa" else 1e-4)
    assert found.x[0] <= 1
