from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp

from .._call import Call
from .._core import InputError, require_device
from ..circuit import CircuitLike, as_circuit
from ..noise import Noise
from ..observable import ObservableLike, as_observable
from ..simulator_options import SimulatorOptions
from . import primitive


def expectation(
    circuit: CircuitLike,
    observables: ObservableLike | Sequence[ObservableLike],
    *,
    noise: Noise = None,
    method: str = "auto",
    device: str = "cpu",
    precision: str = "double",
    seed: int = 0,
) -> Callable[..., Any]:
    """A function from parameters to exact expectations, for `jit`, `vmap` and `grad`.

    The last axis of its argument follows `circuit.parameters`, and any others are a batch. The parameters may also
    come as several arguments in turn, such as `f(features, weights)`, whose batches broadcast. With a list of
    observables, the result has a last axis for them. It has the floating type that the arguments promote to.

    A circuit that no method simulates exactly is refused. Nothing is drawn at random, so `seed` changes no result.
    """
    options = SimulatorOptions(noise, method, device, precision)
    core = as_circuit(circuit)._under(options.noise).copy()._core
    is_list = isinstance(observables, list | tuple)
    listed: Any = observables if is_list else [observables]
    readouts = [as_observable(observable)._core for observable in listed]
    count = len(core.inputs)
    require_device(options.device)
    calls = {(count,): Call(core, [(count,)], readouts, options=options)}

    def expectations(*parameters: Any) -> Any:
        parts = [jnp.atleast_1d(jnp.asarray(part)) for part in parameters]
        if any(part.dtype.kind == "c" for part in parts):
            raise InputError("the parameters are complex, but must be real")
        sizes: Any = tuple(part.shape[-1] for part in parts)
        if sum(sizes) != count:
            shapes = ", ".join(str(part.shape) for part in parts)
            raise InputError(
                f"the circuit has {count} parameters, but the arguments have the shapes {shapes}"
            )
        if sizes not in calls:
            calls[sizes] = Call(core, [(size,) for size in sizes], readouts, options=options)
        batch = jnp.broadcast_shapes(*(part.shape[:-1] for part in parts))
        rows = [
            x if x.ndim == 1 else jax.lax.collapse(jnp.broadcast_to(x, batch + x.shape[-1:]), 0, -1)
            for x in parts
        ]
        values = primitive.run(calls[sizes], rows)
        return values.reshape(batch + (len(readouts),) * is_list).astype(jnp.result_type(*parts, 0.0))

    return expectations
