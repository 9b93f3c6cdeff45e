"""The PennyLane device `qnag.qubit`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pennylane as qml
from pennylane.devices import Device, ExecutionConfig, default_qubit, preprocess
from pennylane.devices.modifiers import simulator_tracking, single_tape_support
from pennylane.devices.qubit import measure, measure_with_samples
from pennylane.transforms.core import CompilePipeline

from ._backprop import TracedJob, can_trace, loads_state
from ._readouts import Readouts
from ._tapes import GATES, Job, broken_up, gate_of, is_pauli_expectation
from ._values import hardware_of

TRACED_INTERFACES = {qml.math.Interface.AUTOGRAD: "autograd", qml.math.Interface.TORCH: "torch"}


def _is_native(operation: Any) -> bool:
    return gate_of(operation) is not None or operation.name in ("Allocate", "Deallocate")


def _is_exact_expectation(tape: Any) -> bool:
    return not tape.shots and bool(tape.measurements) and all(map(is_pauli_expectation, tape.measurements))


def _traced_interface(config: ExecutionConfig | None) -> str | None:
    """The framework whose tensors the device is given, if it is given any."""
    if config is None or config.gradient_method != "backprop":
        return None
    return TRACED_INTERFACES.get(config.interface)


def _prefers_tracing(config: ExecutionConfig, tape: Any) -> bool:
    return (
        config.interface in TRACED_INTERFACES
        and not config.use_device_jacobian_product
        and (tape is None or can_trace(tape))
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
        if execution_config.gradient_method == "backprop":
            is_known = execution_config.interface in (*TRACED_INTERFACES, qml.math.Interface.NUMPY)
            return is_known and (circuit is None or can_trace(circuit))
        if execution_config.gradient_method == "best" and _prefers_tracing(execution_config, circuit):
            return True
        return self.supports_vjp(execution_config, circuit)

    def supports_vjp(self, execution_config: ExecutionConfig | None = None, circuit: Any = None) -> bool:
        if execution_config is None:
            return True
        if (
            execution_config.gradient_method not in ("adjoint", "best")
            or execution_config.derivative_order > 1
        ):
            return False
        if circuit is None:
            return True
        weights = [value for m in circuit.measurements if m.obs is not None for value in m.obs.data]
        return _is_exact_expectation(circuit) and not any(map(qml.math.requires_grad, weights))

    def setup_execution_config(
        self, config: ExecutionConfig | None = None, circuit: Any = None
    ) -> ExecutionConfig:
        config = config or ExecutionConfig()
        if config.gradient_method == "best" and self.supports_derivatives(config, circuit):
            config = replace(
                config, gradient_method="backprop" if _prefers_tracing(config, circuit) else "adjoint"
            )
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
        may_load = _traced_interface(config) is not None
        pipeline.add_transform(_expand_batches_of_arrays, may_load)
        if not self.wires:
            pipeline.add_transform(_name_all_wires)
        pipeline.add_transform(_break_into_gates, self.wires, may_load)
        pipeline.add_transform(preprocess.device_resolve_dynamic_wires, wires=self.wires, allow_resets=False)
        pipeline.add_transform(preprocess.validate_device_wires, self.wires, name=self.name)
        pipeline.add_transform(
            preprocess.validate_measurements,
            sample_measurements=default_qubit.accepted_sample_measurement,
            name=self.name,
        )
        if config.gradient_method in ("backprop", "adjoint"):
            pipeline.add_transform(preprocess.no_sampling, name=f"{config.gradient_method} on {self.name}")
        if config.gradient_method == "adjoint":
            pipeline.add_transform(preprocess.validate_adjoint_trainable_params)
            if not config.use_device_jacobian_product or config.interface == qml.math.Interface.TORCH:
                # PennyLane cannot contract a batch's Jacobian, nor give PyTorch products of two shapes.
                # The tapes are gathered again before they run.
                pipeline.add_transform(qml.transforms.broadcast_expand)
        return pipeline

    def execute(
        self, circuits: Sequence[Any], execution_config: ExecutionConfig | None = None
    ) -> tuple[Any, ...]:
        if interface := _traced_interface(execution_config):
            return tuple(_packed(TracedJob(tape, interface, self._hardware).results()) for tape in circuits)
        exact = iter(self._expectations([tape for tape in circuits if _is_exact_expectation(tape)], False)[0])
        return tuple(
            next(exact) if _is_exact_expectation(tape) else self._measure_state(tape) for tape in circuits
        )

    def execute_and_compute_derivatives(
        self, circuits: Sequence[Any], execution_config: ExecutionConfig | None = None
    ) -> Any:
        return self._expectations(circuits, True)

    def compute_derivatives(
        self, circuits: Sequence[Any], execution_config: ExecutionConfig | None = None
    ) -> Any:
        return self._expectations(circuits, True)[1]

    def compute_vjp(
        self,
        circuits: Sequence[Any],
        cotangents: Sequence[Any],
        execution_config: ExecutionConfig | None = None,
    ) -> Any:
        return tuple(
            self._vjp(self._differentiable(tape), each)
            for tape, each in zip(circuits, cotangents, strict=True)
        )

    def _differentiable(self, tape: Any) -> Job:
        if not _is_exact_expectation(tape):
            raise qml.exceptions.DeviceError("adjoint gradients on qnag.qubit need exact expectation values")
        return Job(tape)

    def _expectations(
        self, tapes: Sequence[Any], with_jacobians: bool
    ) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        jobs = [self._differentiable(tape) for tape in tapes]
        batches: dict[Readouts, list[Job]] = defaultdict(list)
        for job in jobs:
            batches[job.readouts(self._hardware)].append(job)
        results, jacobians = {}, {}
        for readouts, members in batches.items():
            rows = np.concatenate([job.rows for job in members])
            values, slopes = readouts.jacobian(rows) if with_jacobians else (readouts.values(rows), None)
            first = 0
            for job in members:
                own = first if job.tape.batch_size is None else slice(first, first + len(job.rows))
                results[job] = _packed([np.asarray(column[own])[()] for column in values.T])
                if slopes is not None:
                    jacobians[job] = _packed(
                        [
                            _packed([_slope(job, p, slopes[own, m]) for p in job.tape.trainable_params])
                            for m in range(values.shape[1])
                        ]
                    )
                first += len(job.rows)
        return tuple(results[job] for job in jobs), tuple(jacobians.get(job) for job in jobs)

    def _vjp(self, job: Job, cotangents: Any) -> tuple[Any, ...]:
        count, rows = len(job.tape.measurements), len(job.rows)
        given = np.asarray(cotangents, float)
        # JAX and autograd send many cotangents at once, on a last axis, when they build a Jacobian.
        extra = given.shape[(count > 1) + (job.tape.batch_size is not None) :]
        stacked = given.reshape(count, rows, -1)
        readouts = job.readouts(self._hardware)
        slopes = np.stack(
            [readouts.vjp(job.rows, stacked[..., k].T)[1] for k in range(stacked.shape[-1])], axis=-1
        )
        products = []
        for p in job.tape.trainable_params:
            if p >= len(job.data):
                products.append(np.zeros(extra))
            elif job.data[p].ndim:
                products.append(slopes[:, p].reshape(rows, *extra))
            else:
                products.append(slopes[:, p].sum(0).reshape(extra))
        return tuple(products)

    def _measure_state(self, tape: Any) -> Any:
        job = Job(tape)
        states = job.states()
        is_batch = tape.batch_size is not None
        measurements = [m.map_wires({wire: i for i, wire in enumerate(job.wires)}) for m in tape.measurements]
        if not tape.shots:
            return _packed([measure(m, states, is_state_batched=is_batch) for m in measurements])
        results = measure_with_samples(
            measurements, states, tape.shots, is_state_batched=is_batch, rng=self._random
        )
        return tuple(map(_packed, results)) if tape.shots.has_partitioned_shots else _packed(results)


def _slope(job: Job, parameter: int, slopes: Any) -> Any:
    if parameter >= len(job.data):  # an observable's own, which is not trained
        return np.zeros(slopes.shape[:-1])
    return np.diag(slopes[:, parameter]) if job.data[parameter].ndim else np.asarray(slopes[..., parameter])


@qml.transform
def _break_into_gates(tape: Any, wires: Any, may_load: bool) -> Any:
    return preprocess.decompose(
        tape,
        stopping_condition=_is_native,
        decomposer=broken_up,
        skip_initial_state_prep=may_load and loads_state(tape),
        device_wires=wires,
        target_gates=set(GATES),
        name=QnagQubit.name,
    )


@qml.transform
def _expand_batches_of_arrays(tape: Any, may_load: bool) -> Any:
    """A batch stays whole unless it holds states or matrices, which PennyLane breaks up one at a time."""
    broken = tape.operations[1:] if may_load and loads_state(tape) else tape.operations
    holds_arrays = any(
        op.batch_size is not None
        and op.name in ("StatePrep", "QubitUnitary", "DiagonalQubitUnitary", "AmplitudeEmbedding")
        for op in broken
    )
    return qml.transforms.broadcast_expand(tape) if holds_arrays else ((tape,), lambda results: results[0])


@qml.transform
def _name_all_wires(tape: Any) -> Any:
    """Gives a measurement with no wires all of them, in the order that `default.qubit` would find.

    That order follows the gates as that device breaks them up, so it is settled before they are broken further.
    """
    if all(m.obs is not None or m.wires or m.mv is not None for m in tape.measurements):
        return (tape,), lambda results: results[0]
    (tape,), _ = preprocess.decompose(
        tape, stopping_condition=default_qubit.stopping_condition, decomposer=broken_up, name=QnagQubit.name
    )
    places = {
        wire: place
        for item, standard in zip(tape, tape.map_to_standard_wires(), strict=True)
        for wire, place in zip(item.wires, standard.wires, strict=True)
    }
    return preprocess.validate_device_wires(tape, qml.wires.Wires(sorted(places, key=places.__getitem__)))
