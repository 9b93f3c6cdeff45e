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

from . import _core
from ._call import Call
from ._derivatives import DOUBLE_STEP, SINGLE_STEP, Folded, along

# With no operand wanted, it gives the values. Otherwise cotangents follow the operands, and it gives those gradients.
_circuit = Primitive("qnag_circuit")
# A map that is linear in all but its first arguments, and that knows its own transpose.
_linear = Primitive("qnag_linear")
_circuit.multiple_results = _linear.multiple_results = True


def run(call: Call, operands: Sequence[Any]) -> Any:
    floats = [x.astype(float) if isinstance(x, jax.Array) and x.dtype.kind != "f" else x for x in operands]
    return _circuit.bind(*floats, call=call, wanted=())[0]


def _results(*arguments: Any, call: Call, wanted: tuple[int, ...]) -> list[Any]:
    if wanted:
        return [ShapedArray(np.shape(arguments[i]), jnp.result_type(arguments[i].dtype)) for i in wanted]
    return [ShapedArray((*call.rows(arguments), call.width), jnp.result_type(float))]


def _on_host(*arguments: Any, call: Call, wanted: tuple[int, ...]) -> list[Any]:
    found = call.vjp(arguments[:-1], arguments[-1], wanted)[1:] if wanted else [call.values(arguments)]
    kinds = _results(*arguments, call=call, wanted=wanted)
    return [np.asarray(array, kind.dtype) for array, kind in zip(found, kinds, strict=True)]


def _through_ffi(*arguments: Any, call: Call, wanted: tuple[int, ...]) -> list[Any]:
    kinds, real = _results(*arguments, call=call, wanted=wanted), jnp.result_type(float)
    operands = arguments[: len(call.shapes)]
    roles = [(x.ndim > len(call.shapes[i])) + 2 * (i in wanted) for i, x in enumerate(operands)]
    found = jax.ffi.ffi_call("qnag_circuit", [jax.ShapeDtypeStruct(kind.shape, real) for kind in kinds])(
        *(argument.astype(real) for argument in arguments),
        function=np.int64(call.number),
        roles="".join(map(str, roles)),
        rows=np.int64(np.prod(call.rows(operands))),
    )
    return [array.astype(kind.dtype) for array, kind in zip(found, kinds, strict=True)]


def _through_callback(*arguments: Any, **job: Any) -> Any:
    """For arrays that are on an accelerator."""
    kinds = [jax.ShapeDtypeStruct(kind.shape, kind.dtype) for kind in _results(*arguments, **job)]
    return jax.pure_callback(functools.partial(_on_host, **job), kinds, *arguments)


def _lower_for_cpu(context: Any, *arguments: Any, call: Call, wanted: tuple[int, ...]) -> Any:
    context.module_context.add_keepalive(call)
    return mlir.lower_fun(_through_ffi)(context, *arguments, call=call, wanted=wanted)


def _batched(arguments: Any, axes: Any, *, call: Call, wanted: tuple[int, ...]) -> Any:
    folded = Folded(jnp, call, arguments, axes, [*wanted, len(call.shapes)])
    found = _circuit.bind(*folded.operands, call=call, wanted=wanted)
    results = [*map(folded.gradient, wanted, found)] if wanted else [folded.values(found[0])]
    return results, [0] * len(results)


class _Derivative:
    """That of the primitive by its `moving` arguments, as a linear map and its transpose."""

    def __init__(self, call: Call, wanted: tuple[int, ...], moving: Sequence[int]) -> None:
        self._call, self._wanted = call, wanted
        self._operands = tuple(i for i in moving if i < len(call.shapes))
        self._moves_cotangents = len(self._operands) < len(moving)

    def _at(self, arguments: Sequence[Any], wanted: tuple[int, ...]) -> list[Any]:
        return list(_circuit.bind(*arguments, call=self._call, wanted=wanted))

    def _along(
        self, function: Any, point: Sequence[Any], which: Sequence[int], vectors: Sequence[Any]
    ) -> list[Any]:
        real = jnp.result_type(float)
        directions = {i: jnp.asarray(vector, real) for i, vector in zip(which, vectors, strict=False)}
        return along(
            function, self._call, point, directions, DOUBLE_STEP if real == np.float64 else SINGLE_STEP
        )

    def forward(self, point: Sequence[Any], tangents: Sequence[Any]) -> list[Any]:
        parts = []
        if self._operands:
            parts.append(self._along(lambda at: self._at(at, self._wanted), point, self._operands, tangents))
        if self._moves_cotangents:
            parts.append(self._at([*point[:-1], tangents[-1]], self._wanted))
        kinds = _results(*point, call=self._call, wanted=self._wanted)
        return [
            sum(terms[1:], terms[0]).astype(kind.dtype) for kind, *terms in zip(kinds, *parts, strict=True)
        ]

    def transposed(self, point: Sequence[Any], cotangents: Sequence[Any]) -> list[Any]:
        if not self._wanted:
            return self._at([*point, *cotangents], self._operands)

        def both(at: list[Any]) -> list[Any]:
            slopes = self._at(at, self._operands) if self._operands else []
            return slopes + (self._at(at[:-1], ()) if self._moves_cotangents else [])

        found = self._along(both, point, self._wanted, cotangents)
        return [slope.astype(point[i].dtype) for i, slope in zip([*self._operands, -1], found, strict=False)]


def _circuit_jvp(point: Any, tangents: Any, *, call: Call, wanted: tuple[int, ...]) -> Any:
    moving = [i for i, tangent in enumerate(tangents) if type(tangent) is not ad.Zero]
    results = _circuit.bind(*point, call=call, wanted=wanted)
    return results, _linear.bind(
        *point,
        *(tangents[i] for i in moving),
        derivative=_Derivative(call, wanted, moving),
        fixed=len(point),
        kinds=tuple(ShapedArray(result.shape, result.dtype) for result in results),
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
_circuit.def_abstract_eval(_results)
_circuit.def_impl(lambda *arguments, **job: jax.device_put(_on_host(*arguments, **job)))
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
