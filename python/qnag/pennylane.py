"""The PennyLane device `qnag.qubit`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import autograd
import numpy as np
import pennylane as qml
from pennylane.devices import Device, ExecutionConfig, default_qubit, preprocess
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.devices.qubit import measure_with_samples
from pennylane.math import Interface
from pennylane.transforms.core import CompilePipeline

from ._operations import GATES, loads_on_used_wires, step_of
from ._tapes import Job
from ._values import hardware_of

FRAMEWORKS = {
    Interface.AUTOGRAD: "autograd",
    Interface.TORCH: "torch",
    Interface.JAX: "jax",
    Interface.JAX_JIT: "jax",
}


def _is_native(operation: Any) -> bool:
    return (
        operation.name in GATES
        or operation.name in ("Allocate", "Deallocate")
        or step_of(operation) is not None
    )


def _packed(items: Sequence[Any]) -> Any:
    """PennyLane leaves out the tuple around a single measurement or parameter."""
    return items[0] if len(items) == 1 else tuple(items)


@simulator_tracking
@single_tape_support
class QnagQubit(Device):
    """A state-vector simulator with adjoint gradients. Tapes with the same gates share one plan."""

    name = "qnag.qubit"

    def __init__(
        self, wires: Any = None, shots: Any = None, seed: Any = "global", device: str = "cpu"
    ) -> None:
        super().__init__(wires=wires, shots=shots)
        self._hardware = hardware_of(device=device)
        # As on default.qubit, np.random.seed then holds.
        is_global = isinstance(seed, str) and seed == "global"
        self._random = np.random.default_rng(np.random.randint(2**31) if is_global else seed)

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
        """Under the name of backpropagation, PennyLane hands over its tensors. The gradient is still the adjoint one."""
        config = config or ExecutionConfig()
        if self.supports_derivatives(config, circuit):
            is_direct = config.gradient_method == "adjoint" and config.interface not in FRAMEWORKS
            config = replace(config, gradient_method="adjoint" if is_direct else "backprop")
        adjoint = config.gradient_method == "adjoint"
        defaults = {
            "use_device_gradient": adjoint or config.gradient_method == "backprop",
            "use_device_jacobian_product": adjoint,
            "grad_on_execution": adjoint,
        }
        config = replace(
            config, **{name: value for name, value in defaults.items() if getattr(config, name) is None}
        )
        if config.mcm_config.mcm_method not in (None, "deferred"):
            raise qml.exceptions.DeviceError(
                "qnag.qubit runs mid-circuit measurements with mcm_method='deferred' only"
            )
        return replace(config, mcm_config=replace(config.mcm_config, mcm_method="deferred"))

    def preprocess_transforms(self, execution_config: ExecutionConfig | None = None) -> CompilePipeline:
        config = execution_config or ExecutionConfig()
        pipeline = CompilePipeline()
        pipeline.add_transform(qml.defer_measurements, allow_postselect=False)
        if not self.wires:
            pipeline.add_transform(_name_all_wires)
        pipeline.add_transform(_break_into_steps, self.wires)
        pipeline.add_transform(preprocess.device_resolve_dynamic_wires, wires=self.wires, allow_resets=False)
        pipeline.add_transform(preprocess.validate_device_wires, self.wires, name=self.name)
        pipeline.add_transform(
            preprocess.validate_measurements,
            sample_measurements=default_qubit.accepted_sample_measurement,
            name=self.name,
        )
        if config.gradient_method in ("backprop", "adjoint"):
            pipeline.add_transform(preprocess.no_sampling, name=f"{config.gradient_method} on {self.name}")
        return pipeline

    def execute(
        self, circuits: Sequence[Any], execution_config: ExecutionConfig | None = None
    ) -> tuple[Any, ...]:
        config = execution_config or ExecutionConfig()
        framework = FRAMEWORKS.get(config.interface) if config.gradient_method == "backprop" else None
        return tuple(
            self._sample(tape) if tape.shots else _packed(self._exact(tape, framework)) for tape in circuits
        )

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
        job = Job(tape, self._hardware)
        return job.run([*map(job.measured.add, tape.measurements)], framework)

    def _sample(self, tape: Any) -> Any:
        job = Job(tape, self._hardware)
        (states,) = job.run([job.measured.state()])
        results = measure_with_samples(
            [*map(job.measured.in_state_order, tape.measurements)],
            states,
            tape.shots,
            is_state_batched=tape.batch_size is not None,
            rng=self._random,
        )
        return tuple(map(_packed, results)) if tape.shots.has_partitioned_shots else _packed(results)

    def _backward(self, tape: Any) -> Any:
        """The vector-Jacobian product of all the results in a row, and those results."""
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


def _decomposed(tape: Any, is_kept: Any, wires: Any = None) -> Any:
    return preprocess.decompose(
        tape,
        stopping_condition=is_kept,
        skip_initial_state_prep=False,
        device_wires=wires,
        target_gates=set(GATES),
        name=QnagQubit.name,
    )[0][0]


@qml.transform
def _break_into_steps(tape: Any, wires: Any) -> Any:
    """A state is copied in where its wires are unused. Elsewhere it means its gates, as on `default.qubit`."""
    tape = _decomposed(tape, _is_native, wires)
    while any(late := loads_on_used_wires(tape.operations)):
        parts = [
            op.decomposition() if is_late else [op] for op, is_late in zip(tape.operations, late, strict=True)
        ]
        tape = _decomposed(tape.copy(operations=[op for part in parts for op in part]), _is_native, wires)
    return (tape,), lambda results: results[0]


@qml.transform
def _name_all_wires(tape: Any) -> Any:
    """Gives a measurement with no wires all of them, in the order that `default.qubit` would find.

    That order follows the gates as that device breaks them up, so it is settled before they are broken further.
    """
    if all(m.obs is not None or m.wires or m.mv is not None for m in tape.measurements):
        return (tape,), lambda results: results[0]
    (broken,), _ = preprocess.decompose(
        tape, stopping_condition=lambda op: default_qubit.stopping_condition(op) or not op.has_decomposition
    )
    places = {
        wire: place
        for item, standard in zip(broken, broken.map_to_standard_wires(), strict=True)
        for wire, place in zip(item.wires, standard.wires, strict=True)
    }
    return preprocess.validate_device_wires(tape, qml.wires.Wires(sorted(places, key=places.__getitem__)))
