"""Aer's noise models and backends' calibrations as the JSON of qnag's. Only the first needs Aer."""

from __future__ import annotations

import functools
import json
import math
from typing import Any

import numpy as np
from qiskit.circuit import Delay, Gate, Measure
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.exceptions import QiskitError
from qiskit.quantum_info import PTM, SuperOp
from qiskit.transpiler import Target

from .._core import InputError
from .._recent import Recent
from .._values import comes_from

Entry = dict[str, Any]

_MODELS: Recent[str] = Recent(8)
_INSTRUCTIONS: Recent[Any] = Recent(256)
_STANDARD_NAMES = frozenset(get_standard_gate_name_mapping())


def noise_text(source: Any) -> str:
    # Aer's simulator runs with its own noise model, and ignores its target's calibration.
    if comes_from("qiskit_aer", source) and hasattr(source, "options"):
        source = getattr(source.options, "noise_model", None)
        if source is None:
            return "{}"
    if comes_from("qiskit_aer", source) and hasattr(source, "noise_instructions"):
        return _aer_text(source)
    target = getattr(source, "target", source)
    if not isinstance(target, Target):
        raise InputError(
            f"noise is a {type(source).__name__}, but from Qiskit it must be Aer's NoiseModel, a backend or a Target"
        )
    return json.dumps(_calibration(target) | {"readout_in_values": False})


def _relaxing(index: int, t1: float | None, t2: float | None) -> Entry:
    times = {"t1": t1, "t2": t2}
    return {"index": index} | {
        name: float(time) for name, time in times.items() if time is not None and time != math.inf
    }


def _superoperator(operation: Any, places: tuple[int, ...], qubits: int) -> Any:
    def convert() -> Any:
        try:
            return SuperOp(np.eye(4**qubits)).compose(SuperOp(operation), list(places)).data
        except QiskitError as error:
            raise InputError(
                f"an error of the noise model has the instruction {operation.name!r}, which is no channel"
            ) from error

    if operation.name not in ("id", "x", "y", "z", "reset", "pauli", "kraus", "unitary"):
        return convert()
    return _INSTRUCTIONS.get(
        (operation.name, places, qubits, np.asarray(operation.params).tobytes()), convert
    )


def _transfer(error: Any) -> Any:
    """An error's Pauli transfer matrix. Aer's own conversion takes ten times as long, which matters for a whole device."""
    error = error.to_quantum_error() if hasattr(error, "to_quantum_error") else error
    size = 4**error.num_qubits
    total = np.zeros((size, size), complex)
    for circuit, probability in zip(error.circuits, error.probabilities, strict=True):
        places = {qubit: place for place, qubit in enumerate(circuit.qubits)}
        parts = [
            _superoperator(item.operation, tuple(places[q] for q in item.qubits), error.num_qubits)
            for item in circuit.data
        ]
        total += probability * functools.reduce(np.matmul, reversed(parts), np.eye(size))
    return PTM(SuperOp(total)).data.real


def _aer_rules(name: str, error: Any, place: Entry) -> list[Entry]:
    if name == "barrier" or error.num_qubits > 2:
        cause = "is on a barrier" if name == "barrier" else f"has {error.num_qubits} qubits"
        raise InputError(
            f"the noise model's error for {name!r} {cause}, but qnag puts noise on gates of one and two qubits"
        )
    transfers = {error.num_qubits: _transfer(error)}
    # A label may be on a gate of any size. Aer puts a one-qubit error on the first qubit alone, if it is for all.
    if error.num_qubits == 1 and name not in _STANDARD_NAMES and "qubits" not in place:
        transfers[2] = np.kron(np.eye(4), transfers[1])
    rule = {"names": [name], "exact_names": True} | place
    return [rule | {"size": size, "transfer": transfer.tolist()} for size, transfer in transfers.items()]


def _aer_qubits(model: Any) -> Entry:
    """Readout errors, and the relaxation over delays."""
    found: Entry = {"qubits": []}
    default = {(): model._default_readout_error} if model._default_readout_error is not None else {}
    for qubits, error in (default | model._local_readout_errors).items():
        if error.number_of_qubits > 1:
            raise InputError(
                "the noise model has a readout error of several qubits, but qnag misreads each by itself"
            )
        place = {"index": int(qubits[0])} if qubits else {}
        found["qubits"].append(
            place | {"readout": [float(error.probabilities[0][1]), float(error.probabilities[1][0])]}
        )
    for number, extra in enumerate(model._custom_noise_passes):
        if number > 0 or type(extra).__name__ != "RelaxationNoisePass" or tuple(extra._ops) != (Delay,):
            raise InputError(
                f"the noise model has a {type(extra).__name__}, but of passes qnag takes only one relaxation over delays"
            )
        times = zip(extra._t1s, extra._t2s, extra._p1s, strict=True)
        found["qubits"] += [
            _relaxing(q, t1, t2) | {"excited": float(p)} for q, (t1, t2, p) in enumerate(times)
        ]
        found |= {"dt": extra._dt} if extra._dt else {}
    return found


def _aer_text(model: Any) -> str:
    """An error on given qubits replaces the one for all qubits. Errors never change, so the text is cached by their ids."""
    defaults, local = model._default_quantum_errors, model._local_quantum_errors
    rest = _aer_qubits(model) | {"readout_in_values": False}
    lists_backend = "measure" in model.basis_gates and model._local_readout_errors
    if local and (model._custom_noise_passes or lists_backend):  # as `from_backend` leaves it
        rest["device_gates"] = list(model.basis_gates)

    def convert() -> str:
        rules = []
        for name, error in defaults.items():
            others = [[*map(int, qubits)] for qubits in local.get(name, ())]
            rules += _aer_rules(name, error, {"except_qubits": others} if others else {})
        for name, errors in local.items():
            for qubits, error in errors.items():
                rules += _aer_rules(name, error, {"qubits": [[*map(int, qubits)]]})
        return json.dumps({"gates": rules} | rest)

    ids = [(name, qubits, error.id) for name, errors in local.items() for qubits, error in errors.items()]
    return _MODELS.get(([(name, error.id) for name, error in defaults.items()], ids, rest), convert)


def _depolarizing(error: float, duration: float, qubits: list[Entry]) -> float:
    """The depolarizing strength that, followed by the relaxation, makes the gate's average infidelity the reported error."""
    size = 2 ** len(qubits)
    kept = [[math.exp(-duration / qubit.get(name, math.inf)) for name in ("t1", "t2")] for qubit in qubits]
    process_fidelity = math.prod((1 + along_z + 2 * across) / 4 for along_z, across in kept)
    fidelity = (size * process_fidelity + 1) / (size + 1)
    if error <= 1 - fidelity:
        return 0
    strength = size * (min(error, size / (size + 1)) - (1 - fidelity)) / (size * fidelity - 1)
    return float(min(strength, size**2 / (size**2 - 1)))


def _calibrated_qubit(target: Target, index: int) -> Entry:
    """A calibration may report a T2 above twice T1, which no qubit can have. As in Aer, it is cut to that."""
    properties = target.qubit_properties[index] if target.qubit_properties else None
    t1, t2 = (getattr(properties, name, None) or math.inf for name in ("t1", "t2"))
    entry = _relaxing(index, t1, min(t2, 2 * t1))
    measure = target["measure"].get((index,)) if "measure" in target else None
    errors = [
        getattr(measure, name, getattr(measure, "error", None))
        for name in ("prob_meas1_prep0", "prob_meas0_prep1")
    ]
    return entry | {"readout": [float(error or 0) for error in errors]}


def _calibration(target: Target) -> Entry:
    qubits = [_calibrated_qubit(target, index) for index in range(target.num_qubits or 0)]
    rules = []
    for name in target.operation_names:
        operation = target.operation_from_name(name)
        is_gate = isinstance(operation, Gate)
        for on, properties in () if isinstance(operation, Measure) else target[name].items():
            if on is None:
                continue
            error, duration = (getattr(properties, key, None) or 0 for key in ("error", "duration"))
            own = [qubits[q] for q in on]
            place = {"names": [name], "qubits": [list(on)], "size": len(on)}
            strength = _depolarizing(error, duration, own) if is_gate else 0
            relaxes = duration and any("t2" in qubit for qubit in own)
            if strength or (len(on) == 2 and not relaxes):  # a pair with no rule is one that the device lacks
                rules.append(place | {"depolarizing": strength})
            if relaxes:
                rules.append(place | {"duration": duration})
    content = {"gates": rules, "qubits": qubits, "device_gates": sorted(target.operation_names)}
    return content | ({"dt": target.dt} if target.dt else {})
