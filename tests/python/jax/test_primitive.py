"""JAX's transforms beyond `jit`, `vmap` and `grad`, on the function and on the PennyLane device."""

import functools
import itertools

import differentiation  # noqa: F401  (it turns on double precision)
import jax
import jax.numpy as jnp
import numpy as np
import pennylane as qml
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as Axes

import qnag

ROWS, WEIGHTS = np.array([0.4, -0.9, 1.3, 0.1]), np.array([1.1, -0.6])
EXPECTATION = qnag.jax.expectation(qnag.Circuit(2).ry("x", 0).rx("a", 0).cx(0, 1).ry("b", 1), "Z1")


def closed_form(x, weights):
    return jnp.cos(x) * jnp.cos(weights[0]) * jnp.cos(weights[1])


def through_function(x, weights):
    return EXPECTATION(jnp.asarray(x)[..., None], weights)


@qml.qnode(qml.device("qnag.qubit"), interface="jax")
def through_device(x, weights):
    qml.RY(x, 0)
    qml.RX(weights[0], 0)
    qml.CNOT([0, 1])
    qml.RY(weights[1], 1)
    qml.RZ(0.3, 1)
    return qml.expval(qml.Z(1))


def loss(f):
    return lambda x, weights: jnp.sum(f(x, weights) ** 3)


def mesh(kind=AxisType.Auto):
    return jax.make_mesh((2,), ("rows",), axis_types=(kind,))


def sharded(function, **options):
    def total(x, weights):
        return jax.lax.psum(function(x, weights), "rows")

    return jax.shard_map(total, mesh=mesh(), in_specs=(Axes("rows"), Axes()), out_specs=Axes(), **options)


def with_placed_rows(function, kind):
    def run(x, weights):
        return function(
            *jax.device_put((x, weights), tuple(NamedSharding(mesh(kind), a) for a in (Axes("rows"), Axes())))
        )

    return run


def scanned(f):
    def step(weights, x):
        return weights + jax.checkpoint(f)(x, weights), None

    return lambda x, weights: jax.lax.scan(step, weights, x)[0].sum()


def looped(f):
    def step(state):
        return state[0] + 1, f(state[1], WEIGHTS)

    return lambda x, weights: jax.lax.while_loop(lambda state: state[0] < 3, step, (0, x * weights[0]))[1]


def with_own_rule(f):
    wrapped = jax.custom_vjp(f)
    wrapped.defvjp(lambda *at: jax.vjp(f, *at), lambda pull_back, cotangent: pull_back(2 * cotangent))
    return wrapped


def transposed_linearization(f):
    def run(x, weights):
        values, tangent_map = jax.linearize(f, x, weights)
        return tangent_map(x, weights), jax.linear_transpose(tangent_map, x, weights)(values)

    return run


TRANSFORMS = {
    "grad of shard_map": lambda f: jax.jit(jax.grad(sharded(loss(f)), (0, 1))),
    "unchecked shard_map": lambda f: jax.jit(jax.grad(sharded(loss(f), check_vma=False), (0, 1))),
    "shard_map of grad": lambda f: jax.jit(sharded(jax.grad(loss(f), 1))),
    "hessian of shard_map": lambda f: jax.jit(jax.hessian(sharded(loss(f)), 1)),
    "shard_map of vmap": lambda f: jax.jit(jax.grad(sharded(loss(jax.vmap(f, (0, None)))), 1)),
    "sharded rows": lambda f: with_placed_rows(jax.jit(jax.grad(loss(f), (0, 1))), AxisType.Auto),
    "explicitly sharded rows": lambda f: with_placed_rows(
        jax.jit(jax.grad(loss(f), (0, 1))), AxisType.Explicit
    ),
    "grad of pmap": lambda f: jax.grad(
        lambda x, w: loss(jax.pmap(f, in_axes=(0, None)))(x.reshape(2, 2), w), 1
    ),
    "linearize": lambda f: jax.jit(transposed_linearization(f)),
    "grad of scan": lambda f: jax.jit(jax.grad(scanned(f), (0, 1))),
    "jacfwd of while_loop": lambda f: jax.jit(jax.jacfwd(looped(f), 1)),
    "custom_vjp": lambda f: jax.jit(jax.grad(loss(with_own_rule(f)), 1)),
    "whole numbers": lambda f: lambda x, weights: jax.grad(loss(f), 1)(jnp.arange(3), weights),
    "a Python float": lambda f: lambda x, weights: jax.grad(jax.grad(f))(0.4, weights),
}


def assert_close(found, expected, tolerance=1e-9):
    for one, other in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(one, other, rtol=0, atol=tolerance, strict=True)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_each_transform_follows_the_closed_form(name):
    expected = TRANSFORMS[name](closed_form)(ROWS, WEIGHTS)
    for function in (through_function, through_device):
        assert_close(TRANSFORMS[name](function)(ROWS, WEIGHTS), expected)


@pytest.mark.parametrize("modes", [*itertools.product([jax.jacfwd, jax.jacrev], repeat=2)])
def test_forward_and_reverse_mode_nest_in_any_order(modes):
    found, expected = (
        jax.jit(functools.reduce(lambda f, mode: mode(f, 1), modes, f))(ROWS, WEIGHTS)
        for f in (through_function, closed_form)
    )
    assert_close(found, expected)


def test_an_eager_gradient_is_sharded_as_its_argument_is():
    with jax.set_mesh(mesh(AxisType.Explicit)):
        found, expected = (
            with_placed_rows(jax.grad(loss(f), (0, 1)), AxisType.Explicit)(ROWS, WEIGHTS)
            for f in (through_function, closed_form)
        )
    assert_close(found, expected)


def test_single_precision_stays_single_through_a_scan():
    point = np.float32(ROWS), np.float32(WEIGHTS)
    found, expected = (jax.value_and_grad(scanned(f), 1)(*point) for f in (through_function, closed_form))
    assert_close(found, expected, 1e-5)


def test_a_tiny_direction_is_differentiated_again():
    def slope(f, size):
        return jax.jvp(lambda weights: f(0.4, weights), (WEIGHTS,), (size * WEIGHTS,))[1]

    for size in (0.0, 1e-20, 1e-200):
        assert_close(*(jax.grad(slope, 1)(f, size) for f in (through_function, closed_form)))


def test_an_angle_that_is_not_real_gives_no_number():
    found = jax.jit(through_device)(jnp.array([0.4 + 0j, 0.4 + 0.5j]), WEIGHTS)
    assert np.isclose(found[0], closed_form(0.4, WEIGHTS)) and np.isnan(found[1])


@pytest.mark.parametrize("other", [1e17, 1e-80, 0, np.nan])
def test_one_rows_tangent_does_not_spoil_anothers(other):
    cosine = qnag.jax.expectation(qnag.Circuit(1).ry("x", 0).ry("w", 0), "Z0")
    rows, weight, tangents = jnp.array([[0.5], [0.7]]), jnp.array([0.1]), jnp.array([[1.0], [other]])
    angles = np.array([0.6, 0.8])
    found = jax.jvp(cosine, (rows, weight), (tangents, 0 * weight))[1]
    np.testing.assert_allclose(found, -np.sin(angles) * tangents[:, 0], rtol=1e-11)
    gradient = jax.grad(lambda *both: cosine(*both).sum(), (0, 1))
    by_row, shared = jax.jvp(gradient, (rows, weight), (tangents, 2 + 0 * weight))[1]
    expected = -np.cos(angles) * (tangents[:, 0] + 2)
    np.testing.assert_allclose([*by_row[:, 0], *shared], [*expected, expected.sum()], rtol=1e-11)


def test_a_complex_angle_is_refused_or_has_no_value_and_no_slope():
    @qml.qnode(qml.device("qnag.qubit", seed=jax.random.key(1)))
    def circuit(angle):
        qml.RY(angle + 0.1j, 0)
        return qml.expval(qml.Z(0))

    with pytest.raises(qnag.InputError, match="must be real"):
        jax.grad(circuit)(0.5)
    assert np.isnan(jax.jit(jax.value_and_grad(circuit))(0.5)).all()
