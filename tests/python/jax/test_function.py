import gc

import differentiation  # noqa: F401  (it turns on double precision)
import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from jax.test_util import check_grads
from qnag._call import Call
from qnag.jax import primitive

import qnag

CIRCUIT = qnag.Circuit(2).ry("x", 0).rx("a", 0).cx(0, 1).ry("b", 1)
OBSERVABLES = ["Z0", "Z1"]


def closed_form(point):
    x, a, b = jnp.moveaxis(point, -1, 0)
    return jnp.stack([jnp.cos(x) * jnp.cos(a), jnp.cos(x) * jnp.cos(a) * jnp.cos(b)], -1)


def squared(function):
    return lambda point: jnp.sum(function(point) ** 2)


TRANSFORMS = {
    "eager": lambda f: f,
    "jit": jax.jit,
    "vmap": lambda f: jax.jit(jax.vmap(f, in_axes=1, out_axes=1)),
    "vmap twice": lambda f: jax.vmap(jax.vmap(f)),
    "grad": lambda f: jax.grad(squared(f)),
    "grad of vmap": lambda f: jax.jit(jax.grad(squared(jax.vmap(jax.jit(f))))),
    "vmap of grad": lambda f: jax.jit(jax.vmap(jax.grad(squared(f)))),
    "jacrev": lambda f: jax.jit(jax.jacrev(f)),
    "jacfwd": lambda f: jax.jit(jax.jacfwd(f)),
    "hessian": lambda f: jax.jit(jax.hessian(squared(f))),
    "jacrev twice": lambda f: jax.jit(jax.jacrev(jax.jacrev(squared(f)))),
    "grad of jacfwd": lambda f: jax.jit(jax.grad(squared(jax.jacfwd(f)))),
    "grad of scan": lambda f: jax.grad(squared(lambda points: jax.lax.map(jax.checkpoint(f), points))),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_each_transform_follows_the_closed_form(name):
    points = np.random.default_rng(0).normal(size=(4, 2, 3))
    found, expected = (
        TRANSFORMS[name](f)(points) for f in (qnag.jax.expectation(CIRCUIT, OBSERVABLES), closed_form)
    )
    assert found.shape == expected.shape and np.allclose(found, expected, rtol=0, atol=1e-10)


def test_features_and_weights_broadcast():
    function, x, weights = (
        qnag.jax.expectation(CIRCUIT, "Z1"),
        np.linspace(0, 1, 5)[:, None],
        np.array([0.3, 0.8]),
    )
    assert np.allclose(function(x, weights), np.cos(x[:, 0]) * np.cos(weights).prod())
    by_row = jax.jit(jax.vmap(jax.grad(function, 1), (0, None)))(x, weights)
    assert np.allclose(by_row, -np.cos(x) * np.sin(weights) * np.cos(weights[::-1]))
    check_grads(jax.jit(function), (x, weights), order=2)
    with pytest.raises(qnag.InputError, match="3 parameters"):
        function(weights)


def test_single_precision_and_whole_numbers():
    function = qnag.jax.expectation(CIRCUIT, OBSERVABLES)
    point = jnp.array([0.3, -0.5, 1.2], jnp.float32)
    assert jax.jit(jax.grad(squared(function)))(point).dtype == np.float32
    assert np.allclose(jax.jit(function)(jnp.arange(3)), closed_form(jnp.arange(3.0)))
    with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(False):
        found, expected = (jax.jit(jax.hessian(squared(f)))(point) for f in (function, closed_form))
        assert found.dtype == np.float32 and np.allclose(found, expected, rtol=0, atol=2e-5)


def test_a_compiled_program_runs_no_python_and_keeps_its_circuit():
    lowered = jax.jit(jax.grad(qnag.jax.expectation(CIRCUIT, "Z0"))).lower(np.ones(3))
    assert "qnag_circuit" in lowered.as_text() and "callback" not in lowered.as_text()
    compiled = lowered.compile()
    del lowered
    jax.clear_caches()
    gc.collect()
    assert np.allclose(compiled(np.array([0.3, 0, 0])), [-np.sin(0.3), 0, 0])


def test_the_way_for_an_accelerators_arrays():
    call = Call(CIRCUIT._core, [(3,)], [qnag.Observable.parse("Z0")._core])
    (slopes,) = jax.jit(lambda *at: primitive._through_callback(*at, call=call, wanted=(0,)))(
        np.eye(3), np.ones((3, 1))
    )
    assert np.allclose(slopes, np.diag([-np.sin(1), -np.sin(1), 0]))


def test_an_error_inside_a_compiled_program_is_raised():
    function = jax.jit(qnag.jax.expectation(qnag.Circuit(1).load(["a", "b"]), "Z0"))
    assert np.isclose(function(np.array([3.0, 4.0])), -0.28)
    with pytest.raises(Exception, match="are all 0"):
        function(np.zeros(2)).block_until_ready()


def test_the_device_under_vmap_with_a_condition():
    def model(features, weights, bits):
        qml.AmplitudeEmbedding(features, [0, 1], normalize=True)
        qml.BasisEmbedding(bits, [2])
        qml.IsingXX(weights[0], [0, 2])
        qml.cond(qml.measure(0), qml.U3)(*weights, wires=1)
        return qml.probs([1, 2])

    point = (
        np.random.default_rng(0).normal(size=(9, 4)),
        np.array([0.4, -1.1, 0.7]),
        np.arange(9)[:, None] % 2,
    )
    found = []
    for device in ("qnag.qubit", "default.qubit"):
        node = jax.vmap(qml.QNode(model, qml.device(device)), (0, None, 0))
        slopes = jax.jit(jax.grad(lambda *at, node=node: jnp.sum(node(*at) ** 3 * jnp.arange(4)), (0, 1)))(
            *point
        )
        found.append(np.concatenate([*map(np.ravel, slopes)]))
    assert np.allclose(*found, rtol=0, atol=1e-10)
