"""PennyLane's operations as steps of a circuit. A step holds no angle, so one plan serves a whole training run."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pennylane as qml
from pennylane.ops.op_math.pow import PowOperation

from .._call import Shape
from .channels import channel_of, is_channel
from .tensors import framework_of, is_complex, is_plain, parts_of, stays_imaginary

GATES = {
    "PauliX": "x", "PauliY": "y", "PauliZ": "z", "Hadamard": "h", "S": "s", "T": "t", "SX": "sx",
    "RX": "rx", "RY": "ry", "RZ": "rz", "PhaseShift": "p", "U1": "p", "U2": "u2", "U3": "u",
    "CNOT": "cx", "CY": "cy", "CZ": "cz", "CH": "ch", "SWAP": "swap", "Toffoli": "ccx", "CSWAP": "cswap",
    "CRX": "crx", "CRY": "cry", "CRZ": "crz", "ControlledPhaseShift": "cp",
    "IsingXX": "rxx", "IsingYY": "ryy", "IsingZZ": "rzz",
    "Rot": "Rot", "GlobalPhase": "GlobalPhase", "Identity": "Identity",
}  # fmt: skip

# Templates whose gates depend on the shapes of their arrays alone, with the rank of each array. An array stays one
# operand, so no framework sees its entries one by one.
TEMPLATES = {
    qml.AngleEmbedding: (1,), qml.BasicEntanglerLayers: (2,), qml.StronglyEntanglingLayers: (3,),
    qml.SimplifiedTwoDesign: (1, 3), qml.ArbitraryUnitary: (1,), qml.ArbitraryStatePreparation: (1,),
    qml.AllSinglesDoubles: (1,), qml.UCCSD: (2,), qml.kUpCCGSD: (2,), qml.GateFabric: (3,),
    qml.ParticleConservingU1: (3,), qml.ParticleConservingU2: (2,),
}  # fmt: skip
MAX_MATRIX_WIRES = 13
FEW_MATRIX_WIRES = 4
MAX_DIAGONAL_WIRES = 8  # beyond them, its gates are quicker than its matrix


_CONTAINERS = {list, tuple, np.ndarray, qml.numpy.tensor}


class Step(NamedTuple):
    kind: str
    wires: tuple[Any, ...]
    shapes: tuple[Shape, ...] = ()  # of its operands
    detail: Any = None
    controls: tuple[tuple[Any, bool], ...] = ()
    inverse: bool = False

    @property
    def takes_array(self) -> bool:
        return self.kind in ("load", "matrix") and bool(self.shapes)


Found = tuple[Step, Sequence[Any]]  # a step and its operands


class Weight(qml.operation.Operation):
    """Scales a density matrix, as the squared length of a loaded state does."""

    num_wires = 1
    ndim_params = (0,)


@dataclass(frozen=True)
class _Template:
    kind: Any
    settings: Any
    hyperparameters: Mapping[str, Any] = field(compare=False)


def _frozen(setting: Any) -> Any:
    if isinstance(setting, np.ndarray):
        setting = setting.tolist()
    if not isinstance(setting, list | tuple):
        return setting
    if _CONTAINERS.isdisjoint(map(type, setting)):
        return tuple(setting)
    return tuple(map(_frozen, setting))


def _template(operation: Any) -> Found | None:
    ranks, data = TEMPLATES[type(operation)], operation.data
    if any(getattr(array, "dtype", object) == np.dtype(object) or 0 in array.shape for array in data):
        return None
    shapes = tuple(tuple(array.shape)[-rank:] for array, rank in zip(data, ranks, strict=True))
    settings = operation.hyperparameters
    if not all(map(is_plain, settings.values())):
        return None
    template = _Template(type(operation), _frozen([*settings.values()]), settings)
    return Step("template", operation.wires.labels, shapes, template), data


def _evolution(operation: Any, terms: Iterable[tuple[float, Any]], times: Any, shape: Shape = ()) -> Found:
    detail = tuple((float(weight), tuple(word.items())) for weight, word in terms)
    return Step("evolution", operation.wires.labels, (shape,), detail), [times]


def _rotation(operation: Any, *words: str, weight: float = 0.5) -> Found:
    terms = [{wire: p for wire, p in zip(operation.wires, word, strict=True) if p != "I"} for word in words]
    return _evolution(operation, ((weight, term) for term in terms), operation.data[0])


def _in_eigenbasis(operation: Any) -> Found:
    """exp(c H) from the eigenvectors of H, since PennyLane's matrix is wrong under Autograd for a real c."""
    energies, basis = np.linalg.eigh(operation.base.pauli_rep.to_mat(operation.wires))
    coefficient = operation.coeff + 0j
    rows = qml.math.exp(qml.math.expand_dims(coefficient, -1) * qml.math.convert_like(energies, coefficient))
    scaled = qml.math.convert_like(basis + 0j, rows) * qml.math.expand_dims(rows, -2)
    return _array("matrix", operation, scaled @ qml.math.convert_like(basis.conj().T + 0j, rows))


def _exponential(operation: Any) -> Found | None:
    """exp(c H) as an evolution if it is known to be unitary, and otherwise as its matrix."""
    sentence = operation.base.pauli_rep
    if not sentence:
        return _matrix(operation) if operation.has_matrix else None
    weights = list(sentence.values())
    has_fixed_weights = all(is_plain(w) and np.ndim(w) == 0 and np.imag(w) == 0 for w in weights)
    has_real_time = isinstance(operation, qml.ops.Evolution) and not is_complex(operation.param)
    if has_fixed_weights and has_real_time:
        return _evolution(operation, zip(np.real(weights), sentence, strict=True), operation.param)
    if has_fixed_weights and not is_plain(operation.coeff) and len(operation.wires) <= FEW_MATRIX_WIRES:
        return _in_eigenbasis(operation)
    exponents = [operation.coeff * weight for weight in weights]
    batched = next((0 * exponent for exponent in exponents if qml.math.ndim(exponent)), None)
    stacked = qml.math.stack(
        exponents if batched is None else [batched + each for each in exponents], axis=-1
    )
    is_unitary = has_real_time and not any(map(is_complex, operation.base.data))
    is_unitary = is_unitary or (is_complex(stacked) and stays_imaginary(stacked))
    if not is_unitary:
        return (
            _in_eigenbasis(operation)
            if has_fixed_weights and len(operation.wires) <= 10
            else _matrix(operation)
        )
    if has_fixed_weights:
        return _evolution(
            operation, zip(np.real(weights), sentence, strict=True), -qml.math.imag(operation.coeff)
        )
    return _evolution(operation, ((1, word) for word in sentence), -qml.math.imag(stacked), (len(weights),))


def _power(operation: Any) -> Found | None:
    if isinstance(operation.base, qml.ops.Exp):  # PennyLane fails to decompose its powers
        return step_of(operation.base.pow(operation.z))
    is_long = isinstance(operation.z, int) and operation.z > 16 and operation.has_matrix
    return _matrix(operation) if is_long and len(operation.wires) <= FEW_MATRIX_WIRES else None


def _product_formula(operation: Any) -> Found | None:
    sentence, repeats = operation.hyperparameters["hamiltonian"].pauli_rep, operation.hyperparameters["n"]
    if not all(map(is_plain, operation.data[:-1])) or np.imag([*sentence.values()]).any():
        return None
    terms = [(np.real(weight) / repeats, word) for word, weight in sentence.items() if word] * repeats
    step, operands = _evolution(operation, terms, operation.data[-1])
    return step._replace(kind="product"), operands


def _excitation(operation: Any, occupied: Any, empty: Any, signs: Any = ()) -> Found | None:
    groups = tuple(occupied), tuple(empty), tuple(signs)
    if sum(map(len, groups)) != len(operation.wires):
        return None
    return Step("excitation", operation.wires.labels, ((),), groups), operation.data


def _fermionic_double(operation: Any) -> Found | None:
    first, second = (list(operation.hyperparameters[name]) for name in ("wires1", "wires2"))
    return _excitation(operation, [second[0], second[-1]], [first[0], first[-1]], first[1:-1] + second[1:-1])


def _array(kind: str, operation: Any, entries: Any) -> Found:
    size = 2 ** len(operation.wires)
    shape = (size, 2) if kind == "load" else (size, size, 2)
    return Step(kind, operation.wires.labels, (shape,)), [entries]


def _load(operation: Any) -> Found:
    state = operation.data[0]
    return _array("load", operation, state.toarray().ravel() if hasattr(state, "toarray") else state)


def _matrix(operation: Any) -> Found:
    if len(operation.wires) > MAX_MATRIX_WIRES:
        raise qml.exceptions.DeviceError(
            f"qnag.qubit would run {operation.name} as its matrix, but it has more than {MAX_MATRIX_WIRES} wires"
        )
    matrix = operation.matrix() if operation.has_matrix else operation.sparse_matrix().toarray()
    return _array("matrix", operation, matrix)


def _channel(operation: Any) -> Found:
    """The step's detail is a pair: the channel if it is constant, and the word if it is a Pauli error on many wires."""
    wires, word = operation.wires.labels, ""
    if isinstance(operation, qml.PauliError) and len(wires) > 2:
        word = operation.hyperparameters["operators"]
        with qml.QueuingManager.stop_recording():
            operation = qml.PhaseFlip(operation.data[-1], wires[0])
    constant, transfer = channel_of(operation)
    if constant is not None:
        return Step("channel", wires, (), (constant, word)), ()
    return Step("channel", wires, ((16 ** len(operation.wires),),), (None, word)), [transfer]


_READERS: dict[Any, Callable[[Any], Found | None]] = {
    qml.PauliRot: lambda op: _rotation(op, op.hyperparameters["pauli_word"]),
    qml.MultiRZ: lambda op: _rotation(op, "Z" * len(op.wires)),
    qml.IsingXY: lambda op: _rotation(op, "XX", "YY", weight=-0.25),
    qml.ops.Evolution: _exponential,
    qml.ops.Exp: _exponential,
    qml.ApproxTimeEvolution: _product_formula,
    qml.SingleExcitation: lambda op: _excitation(op, op.wires[1:], op.wires[:1]),
    qml.DoubleExcitation: lambda op: _excitation(op, op.wires[2:], op.wires[:2]),
    qml.FermionicSingleExcitation: lambda op: _excitation(op, op.wires[:1], op.wires[-1:], op.wires[1:-1]),
    qml.FermionicDoubleExcitation: _fermionic_double,
    qml.BasisState: lambda op: (Step("bits", op.wires.labels, ((len(op.wires),),)), op.data),
    qml.BasisEmbedding: lambda op: _READERS[qml.BasisState](op),
    qml.StatePrep: _load,
    qml.AmplitudeEmbedding: _load,
    qml.MottonenStatePreparation: _load,
    qml.QubitUnitary: _matrix,
    Weight: lambda op: (Step("weight", op.wires.labels), op.data),
    qml.SpecialUnitary: lambda op: None if framework_of(op.data) == "autograd" else _matrix(op),
    qml.ops.Pow: _power,
    PowOperation: _power,
    qml.DiagonalQubitUnitary: lambda op: _matrix(op) if len(op.wires) <= MAX_DIAGONAL_WIRES else None,
    **dict.fromkeys(TEMPLATES, _template),
}


def _wires_of(operation: Any) -> Any:
    """The wires' labels. A controlled gate rebuilds its `wires` on each access, which takes longer than simulating it."""
    controls = operation.hyperparameters.get("control_wires")
    return operation.wires.labels if controls is None else controls.labels + operation.base.wires.labels


@functools.lru_cache(maxsize=4096)
def _gate(kind: str, wires: tuple[Any, ...], angles: int) -> Step:
    return Step(kind, wires, ((),) * angles)


def _modified(operation: Any) -> Found | None:
    found = step_of(operation.base)
    if found is None or found[0].kind in ("load", "channel"):
        return None
    step, operands = found
    if isinstance(operation, qml.ops.Controlled):
        added = zip(operation.control_wires, map(bool, operation.control_values), strict=True)
        return step._replace(controls=(*step.controls, *added)), operands
    if step.kind == "matrix":
        return step, [qml.math.conj(qml.math.moveaxis(operands[0], -1, -2))]
    return step._replace(inverse=not step.inverse), operands


def step_of(operation: Any) -> Found | None:
    """The operation as a step, or None if PennyLane must decompose it. A "load" step is valid only on unused wires."""
    if gate := GATES.get(operation.name):
        angles = operation.data
        return _gate(gate, _wires_of(operation), len(angles)), angles
    if reader := _READERS.get(type(operation)):
        found = reader(operation)
    elif is_channel(operation):
        found = _channel(operation)
    else:
        found = _modified(operation) if isinstance(operation, qml.ops.Adjoint | qml.ops.Controlled) else None
    if found is not None:
        return found
    if isinstance(operation, qml.Projector):
        raise qml.exceptions.DeviceError(
            "qnag.qubit cannot apply a Projector, which is postselection and not a gate"
        )
    has_gates = operation.has_decomposition and not isinstance(operation, qml.Hermitian)
    return (
        None if has_gates or not (operation.has_matrix or operation.has_sparse_matrix) else _matrix(operation)
    )


def are_orthonormal(rows: Any) -> bool:
    return bool(np.abs(rows @ rows.conj().T - np.eye(len(rows))).max() < 1e-12)


def with_real_operands(found: Found, max_fixed_wires: int, fixes_bits: bool) -> Found:
    """Splits a state or a matrix into real and imaginary parts. A constant one on few enough wires moves into the step instead."""
    step, operands = found
    if step.kind not in ("bits", "load", "matrix"):
        return found
    if step.kind == "bits" and fixes_bits and is_plain(operands[0]):
        return step._replace(shapes=(), detail=tuple(np.asarray(operands[0]).tolist())), ()
    if not step.takes_array:
        return found
    entries = operands[0]
    if len(step.wires) <= max_fixed_wires and not varies_as_array(found):
        rows = np.atleast_2d(np.asarray(entries, complex))
        if are_orthonormal(rows):
            return step._replace(shapes=(), detail=rows.tobytes()), ()
    return step, [parts_of(entries)]


def varies_as_array(found: Found) -> bool:
    """Whether it is a traced or batched state or matrix, which a density matrix simulation cannot take."""
    step, operands = found
    return step.takes_array and not (is_plain(operands[0]) and np.shape(operands[0]) == step.shapes[0][:-1])


def loads_on_used_wires(operations: Sequence[Any]) -> list[bool]:
    if _load not in map(_READERS.get, map(type, operations[1:])):
        return []
    used: set[Any] = set()
    found = []
    for operation in operations:
        found.append(_READERS.get(type(operation)) is _load and not used.isdisjoint(operation.wires.labels))
        used.update(operation.wires.labels)
    return found
