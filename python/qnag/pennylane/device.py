from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import autograd
import numpy as np
import pennylane as qml
from pennylane.devices import Device, ExecutionConfig, qubit, qubit_mixed
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.math import Interface
from pennylane.transforms.core import CompilePipeline

from .._core import require_device
from ..noise import Noise
from ..simulator_options import SimulatorOptions, with_options
from .pipeline import Pipeline
from .preprocessing import NAME
from .shots import draw
from .tapes import Job
from .tensors import is_plain

FRAMEWORKS = {
    Interface.AUTOGRAD: "autograd",
    Interface.TORCH: "torch",
    Interface.JAX: "jax",
    Interface.JAX_JIT: "jax",
}


def _packed(items: Sequence[Any]) -> Any:
    """PennyLane leaves out the tuple around a single measurement or parameter."""
    return items[0] if len(items) == 1 else tuple(items)


@simulator_tracking
@single_tape_support
class QnagQubit(Device):
    """A simulator with adjoint gradients, of pure states and under channels. Tapes with the same gates share one plan."""

    name = NAME

    def __init__(
        self,
        wires: Any = None,
        shots: Any = None,
        seed: Any = "global",
        device: str = "cpu",
        *,
        noise: Noise = None,
        method: str = "auto",
        precision: str = "double",
    ) -> None:
        super().__init__(wires=wires, shots=shots)
        self.options = SimulatorOptions(noise, method, device, precision)
        require_device(self.options.device)
        # As on default.qubit, the default seed follows np.random.seed.
        is_global = isinstance(seed, str) and seed == "global"
        if str(getattr(seed, "dtype", "")).startswith("key<"):
            import jax

            seed = jax.random.key_data(seed)
        if hasattr(seed, "ndim") and seed.ndim:  # such as a key of JAX's
            seed = np.asarray(seed)
        self._random = np.random.default_rng(np.random.randint(2**31) if is_global else seed)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(with_options(state))

    def supports_derivatives(
        self, execution_config: ExecutionConfig | None = None, circuit: Any = None
    ) -> bool:
        if execution_config is None:
            return True
        return (
            execution_config.gradient_method in ("best", "adjoint", "backprop")
            and execution_config.interface in (*FRAMEWORKS, Interface.NUMPY, Interface.AUTO)
            and (circuit is None or not circuit.shots)
        )

    supports_vjp = supports_derivatives

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: Any = None
    ) -> ExecutionConfig:
        """The device asks for "backprop" so that PennyLane passes it the framework's tensors, but computes adjoint gradients."""
        config = config or ExecutionConfig()
        if config.mcm_config.mcm_method not in (None, "deferred"):
            raise qml.exceptions.DeviceError(
                "qnag.qubit runs mid-circuit measurements with mcm_method='deferred' only"
            )
        if config.device_options:
            raise qml.exceptions.DeviceError(
                f"qnag.qubit takes no device_options, but was given {sorted(config.device_options)}; "
                "give seed=, noise=, method=, device= and precision= to qml.device"
            )
        method = config.gradient_method
        if self.supports_derivatives(config, circuit):
            method = "adjoint" if method == "adjoint" and config.interface not in FRAMEWORKS else "backprop"
        defaults = {
            "use_device_gradient": method in ("adjoint", "backprop"),
            "use_device_jacobian_product": method == "adjoint",
            "grad_on_execution": method == "adjoint",
        }
        changes = {name: value for name, value in defaults.items() if getattr(config, name) is None}
        if config.mcm_config.mcm_method is None:
            changes["mcm_config"] = replace(config.mcm_config, mcm_method="deferred")
        if (
            callable(method)
            and config.derivative_order == 1
            and config.interface in (Interface.TORCH, Interface.AUTOGRAD)
        ):
            changes["convert_to_numpy"] = False  # PennyLane would rebuild every gate of every shifted tape
        if not changes and method is config.gradient_method:
            return config
        return replace(config, gradient_method=method, **changes)

    def preprocess_transforms(self, execution_config: ExecutionConfig | None = None) -> CompilePipeline:
        method = execution_config and execution_config.gradient_method
        return Pipeline(self.wires, method in ("adjoint", "backprop"))

    def execute(
        self, circuits: Sequence[Any], execution_config: ExecutionConfig | None = None
    ) -> tuple[Any, ...]:
        config = execution_config or ExecutionConfig()
        if config.gradient_method == "backprop":
            framework = FRAMEWORKS.get(config.interface)
            return tuple(
                self._detached(tape) if tape.shots else _packed(self._exact(tape, framework))
                for tape in circuits
            )
        return tuple(map(self._detached, circuits))

    def compute_derivatives(
        self, circuits: Sequence[Any], execution_config: ExecutionConfig | None = None
    ) -> Any:
        return tuple(self._jacobian(tape) for tape in circuits)

    def compute_vjp(
        self,
        circuits: Sequence[Any],
        cotangents: Sequence[Any],
        execution_config: ExecutionConfig | None = None,
    ) -> Any:
        return tuple(
            self._backward(tape)[0](np.ravel(np.asarray(each, float)))
            for tape, each in zip(circuits, cotangents, strict=True)
        )

    def _exact(self, tape: Any, framework: str | None = None) -> list[Any]:
        job = Job(tape, self.options)
        return job.run([*map(job.measured.add, tape.measurements)], framework)

    def _detached(self, tape: Any) -> Any:
        if not all(is_plain(value) for m in tape.measurements if m.obs is not None for value in m.obs.data):
            (tape,), _ = qml.transforms.convert_to_numpy_parameters(tape)
        job = Job(tape, self.options)
        job.detach()
        if not tape.shots:
            return _packed(job.run([*map(job.measured.add, tape.measurements)]))
        results = draw(job, tape.measurements, tape.shots, self._random) or self._from_state(job, tape)
        return tuple(map(_packed, results)) if tape.shots.has_partitioned_shots else _packed(results[0])

    def _from_state(self, job: Job, tape: Any) -> Any:
        (states,) = job.run([job.measured.state()])
        results = (qubit_mixed if job.is_noisy else qubit).measure_with_samples(
            [*map(job.measured.in_state_order, tape.measurements)],
            states,
            tape.shots,
            is_state_batched=tape.batch_size is not None,
            rng=self._random,
        )
        return results if tape.shots.has_partitioned_shots else [results]

    def _backward(self, tape: Any) -> Any:
        """The vector-Jacobian product of the tape's results, which are joined into one vector, and that vector."""
        if tape.shots or not all(isinstance(m, qml.measurements.ExpectationMP) for m in tape.measurements):
            raise qml.exceptions.DeviceError(
                "outside a QNode, gradients on qnag.qubit need exact expectation values"
            )
        given = tape.get_parameters()
        chosen = [
            i for i, value in enumerate(given) if np.asarray(value).dtype.kind in "fc" or np.ndim(value) == 0
        ]

        def results(values: Any) -> Any:
            bound = tape.bind_new_parameters(
                [values[i] for i in chosen], [tape.trainable_params[i] for i in chosen]
            )
            return qml.math.concatenate([qml.math.reshape(result, (-1,)) for result in self._exact(bound)])

        return autograd.make_vjp(results)(tuple(1.0 * np.asarray(value) for value in given))

    def _jacobian(self, tape: Any) -> Any:
        vjp, results = self._backward(tape)
        shape = (len(tape.measurements), *([] if tape.batch_size is None else [tape.batch_size]))
        by_parameter = [np.stack(slopes) for slopes in zip(*map(vjp, np.eye(len(results))), strict=True)]
        by_parameter = [slopes.reshape(shape + slopes.shape[1:]) for slopes in by_parameter]
        return _packed([_packed([np.asarray(slopes[m]) for slopes in by_parameter]) for m in range(shape[0])])
