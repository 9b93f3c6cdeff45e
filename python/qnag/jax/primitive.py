"""A call as a JAX primitive. Compiled programs reach it through XLA's foreign function interface, without Python.

An operand may also be a constant of NumPy's.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import ShapedArray
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir
from jax.sharding import NamedSharding, PartitionSpec

from .. import _core
from .._call import NEGLIGIBLE_IMAGINARY_PART, Call, as_real
from .._derivatives import Derivative, Folded

# The primitive for `Call.results`.
_circuit = Primitive("qnag_circuit")
# A map that is linear in all but its first arguments, and that knows its own transpose.
_linear = Primitive("qnag_linear")
_circuit.multiple_results = _linear.multiple_results = True


def run(call: Call, operands: Sequence[Any]) -> Any:
    """The values, in JAX's default type."""
    return _circuit.bind(*_varying_alike([*map(_as_real, operands)]), call=call, wanted=())[0]


def _as_real(operand: Any) -> Any:
    """The operand in JAX's default real type. Compiled code cannot raise, so there a complex value and its derivative become NaN."""
    if not isinstance(operand, jax.Array):
        return operand
    if operand.dtype.kind == "c":
        known = operand.to_concrete_value() if hasattr(operand, "to_concrete_value") else operand
        if known is not None:
            as_real(known)
        operand = operand.real * jnp.where(abs(operand.imag) > NEGLIGIBLE_IMAGINARY_PART, jnp.nan, 1)
    real = jnp.result_type(float)
    return operand if operand.dtype == real else operand.astype(real)


def _varying_alike(arguments: Sequence[Any]) -> Sequence[Any]:
    """Under `shard_map`, makes all the arguments vary over the same mesh axes, by adding a zero that varies over them all.

    JAX then sums the gradient of a shared weight over the devices, as it does for its own operations.
    """
    if not jax.sharding.get_abstract_mesh().manual_axes:
        return arguments
    zero = sum(jnp.ravel(jax.lax.stop_gradient(x))[:0].sum() for x in arguments)
    return [x + zero for x in arguments]


def _shapes(arguments: Sequence[Any], call: Call, wanted: tuple[int, ...]) -> list[Any]:
    shapes = [np.shape(arguments[i]) for i in wanted] or [(*call.rows(arguments), call.width)]
    return [jax.ShapeDtypeStruct(shape, jnp.result_type(float)) for shape in shapes]


def _types(*arguments: Any, call: Call, wanted: tuple[int, ...]) -> list[Any]:
    """A gradient has its operand's type. The values are not sharded, and vary over the same mesh axes as the operands."""
    real = jnp.result_type(float)
    if wanted:
        return [arguments[i].update(dtype=real, weak_type=False) for i in wanted]
    first = arguments[0] if arguments else ShapedArray((), real)
    whole = NamedSharding(first.sharding.mesh, PartitionSpec())
    return [
        first.update(shape=(*call.rows(arguments), call.width), dtype=real, weak_type=False, sharding=whole)
    ]


def _on_host(*arguments: Any, call: Call, wanted: tuple[int, ...], real: Any) -> list[Any]:
    return [np.asarray(array, real) for array in call.results(arguments, wanted)]


def _eagerly(*arguments: Any, call: Call, wanted: tuple[int, ...]) -> Any:
    found = _on_host(*arguments, call=call, wanted=wanted, real=jnp.result_type(float))
    places = [getattr(x, "sharding", None) for x in arguments]
    mesh = next((place.mesh for place in places if isinstance(place, NamedSharding)), None)
    if mesh is None:
        return jax.device_put(found)
    kinds = _types(*map(jax.typeof, arguments), call=call, wanted=wanted)
    return jax.device_put(found, [NamedSharding(mesh, kind.sharding.spec) for kind in kinds])


def _through_ffi(*arguments: Any, call: Call, wanted: tuple[int, ...]) -> Any:
    operands = arguments[: len(call.shapes)]
    roles = [(x.ndim > len(call.shapes[i])) + 2 * (i in wanted) for i, x in enumerate(operands)]
    return jax.ffi.ffi_call("qnag_circuit", _shapes(arguments, call, wanted))(
        *(argument.astype(float) for argument in arguments),
        function=np.int64(call.number),
        roles="".join(map(str, roles)),
        rows=np.int64(np.prod(call.rows(operands))),
    )


def _through_callback(*arguments: Any, call: Call, wanted: tuple[int, ...]) -> Any:
    """Runs the call on the host, for arrays that are on an accelerator."""
    on_host = functools.partial(_on_host, call=call, wanted=wanted, real=jnp.result_type(float))
    return jax.pure_callback(on_host, _shapes(arguments, call, wanted), *arguments)


def _lower_for_cpu(context: Any, *arguments: Any, call: Call, wanted: tuple[int, ...]) -> Any:
    context.module_context.add_keepalive(call)
    return mlir.lower_fun(_through_ffi)(context, *arguments, call=call, wanted=wanted)


def _batched(arguments: Any, axes: Any, *, call: Call, wanted: tuple[int, ...]) -> Any:
    folded = Folded(jnp, call, arguments, axes, [*wanted, len(call.shapes)])
    results = folded.results(_circuit.bind(*folded.operands, call=call, wanted=wanted), wanted)
    return results, [0] * len(results)


class _Derivative(Derivative):
    def _results(self, arguments: Sequence[Any], wanted: tuple[int, ...]) -> list[Any]:
        return list(_circuit.bind(*_varying_alike(arguments), call=self._call, wanted=wanted))

    def _constant(self, array: Any) -> Any:
        return jax.lax.stop_gradient(array)

    def _is_single(self) -> bool:
        return super()._is_single() or jnp.result_type(float) == np.float32


def _circuit_jvp(point: Any, tangents: Any, *, call: Call, wanted: tuple[int, ...]) -> Any:
    moving = [i for i, tangent in enumerate(tangents) if type(tangent) is not ad.Zero]
    results = _circuit.bind(*point, call=call, wanted=wanted)
    return results, _linear.bind(
        *point,
        *(tangents[i] for i in moving),
        derivative=_Derivative(call, wanted, moving),
        fixed=len(point),
        kinds=tuple(map(jax.typeof, results)),
    )


def _apply_linear(*arguments: Any, derivative: _Derivative, fixed: int, kinds: Any) -> list[Any]:
    return derivative.forward(arguments[:fixed], arguments[fixed:])


def _transpose_linear(
    cotangents: Any, *arguments: Any, derivative: _Derivative, fixed: int, kinds: Any
) -> Any:
    slopes = derivative.transposed(arguments[:fixed], [*map(ad.instantiate_zeros, cotangents)])
    is_linear = map(ad.is_undefined_primal, arguments[fixed:])
    return [None] * fixed + [slope if asked else None for slope, asked in zip(slopes, is_linear, strict=True)]


def _linear_jvp(point: Any, tangents: Any, **job: Any) -> Any:
    return jax.jvp(
        functools.partial(_apply_linear, **job), tuple(point), tuple(map(ad.instantiate_zeros, tangents))
    )


def _linear_batched(arguments: Any, axes: Any, **job: Any) -> Any:
    results = jax.vmap(functools.partial(_apply_linear, **job), tuple(axes))(*arguments)
    return results, [0] * len(results)


jax.ffi.register_ffi_target("qnag_circuit", _core.xla_handler())
_circuit.def_abstract_eval(_types)
_circuit.def_impl(_eagerly)
mlir.register_lowering(_circuit, mlir.lower_fun(_through_callback))
mlir.register_lowering(_circuit, _lower_for_cpu, platform="cpu")
batching.primitive_batchers[_circuit] = _batched
ad.primitive_jvps[_circuit] = _circuit_jvp

_linear.def_abstract_eval(lambda *arguments, kinds, **job: list(kinds))
_linear.def_impl(_apply_linear)
mlir.register_lowering(_linear, mlir.lower_fun(_apply_linear))
batching.primitive_batchers[_linear] = _linear_batched
ad.primitive_jvps[_linear] = _linear_jvp
ad.primitive_transposes[_linear] = _transpose_linear
