"""Turns a tape into one that the device can run. It is a single transform, since each takes longer than a small simulation."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

import pennylane as qml
from pennylane.devices import default_mixed, default_qubit, preprocess

from .channels import is_channel
from .noisy_arrays import gates_of_trained_state, is_trained_matrix, is_trained_state
from .operations import Found, loads_on_used_wires, step_of, varies_as_array

NAME = "qnag.qubit"

# The steps that `prepare` found for a tape, kept until the tape runs.
_STEPS: weakref.WeakKeyDictionary[Any, list[Found]] = weakref.WeakKeyDictionary()


def _apply(transform: Any, tape: Any, *arguments: Any, **keywords: Any) -> Any:
    """Applies a transform that gives a single tape and needs no postprocessing."""
    return transform.tape_transform(tape, *arguments, **keywords)[0][0]


def _leading_steps(tape: Any) -> list[Found]:
    steps = []
    for operation in tape.operations:
        if (found := step_of(operation)) is None:
            break
        steps.append(found)
    return steps


def steps_of(tape: Any) -> list[tuple[Any, Found]]:
    """Each operation with its step. Operations that have no step are decomposed first."""
    if (steps := _STEPS.pop(tape, None)) is None:
        steps = _leading_steps(tape)
        if len(steps) < len(tape.operations) or any(loads_on_used_wires(tape.operations)):
            tape = _broken_up(tape, None)
            steps = _leading_steps(tape)
    return [*zip(tape.operations, steps, strict=True)]


def wires_of(steps: list[Found], tape: Any) -> tuple[Any, ...]:
    wires = [wire for step, _ in steps for wire in step.wires]
    wires += [wire for step, _ in steps for wire, _ in step.controls]
    return tuple(dict.fromkeys(wires + [wire for m in tape.measurements for wire in m.wires.labels]))


def _is_kept(operation: Any) -> bool:
    return operation.name in ("Allocate", "Deallocate") or step_of(operation) is not None


def _is_kept_with_noise(operation: Any) -> bool:
    found = step_of(operation)
    return (
        _is_kept(operation) if found is None else not varies_as_array(found) or is_trained_matrix(operation)
    )


def _decomposed(tape: Any, is_kept: Callable[[Any], bool], wires: Any) -> Any:
    """With `enable_graph()`, the rules are those that `default.qubit` would choose.

    Another set of target gates would select other rules, and not all of PennyLane's rules agree.
    """
    options = {"skip_initial_state_prep": False, "device_wires": wires, "name": NAME}
    while qml.decomposition.enabled_graph() and not all(map(is_kept, tape.operations)):
        tape = _apply(
            preprocess.decompose,
            tape,
            lambda op: is_kept(op) or default_qubit.stopping_condition(op),
            target_gates=default_qubit.ALL_DQ_GATES,
            **options,
        )
        tape = _apply(
            preprocess.decompose,
            tape,
            lambda op: is_kept(op) or not default_qubit.stopping_condition(op),
            **options,
        )
    return _apply(preprocess.decompose, tape, is_kept, **options)


def _with_trained_states_opened(tape: Any) -> Any:
    late = loads_on_used_wires(tape.operations) or [False] * len(tape.operations)
    parts = [
        gates_of_trained_state(op) if not is_late and is_trained_state(op) else [op]
        for op, is_late in zip(tape.operations, late, strict=True)
    ]
    return tape.copy(operations=[op for part in parts for op in part])


def _broken_up(tape: Any, wires: Any) -> Any:
    """Decomposes until each operation has a step. As on `default.qubit`, a state on used wires becomes its gates."""
    while True:
        tape = _decomposed(tape, _is_kept, wires)
        if any(map(is_channel, tape.operations)):
            tape = _decomposed(_with_trained_states_opened(tape), _is_kept_with_noise, wires)
        if not any(late := loads_on_used_wires(tape.operations)):
            return _apply(preprocess.device_resolve_dynamic_wires, tape, wires=wires, allow_resets=False)
        parts = [
            op.decomposition() if is_late else [op] for op, is_late in zip(tape.operations, late, strict=True)
        ]
        tape = tape.copy(operations=[op for part in parts for op in part])


def _all_wires(tape: Any) -> Any:
    """The tape's wires in the order of `default.qubit`, which depends on how that device decomposes the gates."""
    broken = _apply(
        preprocess.decompose,
        tape,
        lambda op: default_qubit.stopping_condition(op) or not op.has_decomposition,
    )
    places = {
        wire: place
        for item, standard in zip(broken, broken.map_to_standard_wires(), strict=True)
        for wire, place in zip(item.wires, standard.wires, strict=True)
    }
    return qml.wires.Wires(sorted(places, key=places.__getitem__))


@qml.transform
def as_on_default_mixed(tape: Any, wires: Any) -> Any:
    """Decomposes as `default.mixed` does, but keeps an operator with no decomposition, which that device would refuse."""

    def stays(operation: Any) -> bool:
        return default_mixed.stopping_condition(operation) or (
            not operation.has_decomposition and _is_kept(operation)
        )

    options = {"target_gates": default_mixed.DEFAULT_MIXED_GATES, "name": NAME}
    try:  # with `enable_graph()`, an operator may have gates that it does not know of
        tape = _apply(preprocess.decompose, tape, default_mixed.stopping_condition, **options)
    except qml.exceptions.DeviceError:
        tape = _apply(preprocess.decompose, tape, stays, **options)
    tape = _apply(preprocess.device_resolve_dynamic_wires, tape, wires=wires, allow_resets=False)
    return preprocess.validate_device_wires.tape_transform(tape, wires, name=NAME)


@qml.transform
def prepare(tape: Any, wires: Any, is_differentiated: bool) -> Any:
    if is_differentiated and tape.shots:
        _apply(preprocess.no_sampling, tape, name=f"adjoint or backprop on {NAME}")
    steps = _leading_steps(tape)
    is_ready = len(steps) == len(tape.operations) and not any(loads_on_used_wires(tape.operations))
    kinds = {step.kind for step, _ in steps}
    if "channel" in kinds and not kinds.isdisjoint(("load", "matrix")):
        is_ready = is_ready and not any(map(varies_as_array, steps))
    is_named = all(m.obs is not None or m.wires or m.mv is not None for m in tape.measurements)
    if not is_named:
        tape = _apply(preprocess.validate_device_wires, tape, wires or _all_wires(tape), name=NAME)
    if not is_ready:
        tape = _broken_up(_apply(qml.defer_measurements, tape, allow_postselect=False), wires)
    if not is_ready or (wires and not set(wires.labels).issuperset(wires_of(steps, tape))):
        tape = _apply(preprocess.validate_device_wires, tape, wires, name=NAME)
    accepted = default_qubit.accepted_sample_measurement
    _apply(preprocess.validate_measurements, tape, sample_measurements=accepted, name=NAME)
    if is_ready:
        _STEPS[tape] = steps
    return (tape,), lambda results: results[0]
