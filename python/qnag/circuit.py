from __future__ import annotations

import math
import operator
import os
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._call import Call
from ._converters import converter
from ._gates import GateMethods, Turn
from ._values import Point, as_array, checked_shots, comes_from
from .drawing import Drawing, draw
from .noise import Noise, check_noise
from .observable import ObservableLike, as_observable
from .simulator_options import SimulatorOptions

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

CircuitLike: TypeAlias = "Circuit | QuantumCircuit | str | os.PathLike[str]"


class Angle:
    """An expression of a circuit's parameters. It supports + - * / ** and `apply`."""

    __array_ufunc__ = None  # so that a NumPy number on the left defers to this class

    def __init__(self, circuit: Circuit, node: int) -> None:
        self._circuit = circuit
        self._node = node

    def _joined(self, kind: _core.Operator, left: Angle | float, right: Angle | float) -> Angle:
        circuit = self._circuit
        return Angle(circuit, circuit._core.binary(kind, circuit._node_of(left), circuit._node_of(right)))

    def apply(self, function: str) -> Angle:
        """A function such as "sin", "exp" or "sqrt" of this angle."""
        return Angle(self._circuit, self._circuit._core.call(function, self._node))

    def __neg__(self) -> Angle:
        return self._joined(_core.Operator.multiply, -1, self)

    def __add__(self, other: Angle | float) -> Angle:
        return self._joined(_core.Operator.add, self, other)

    def __sub__(self, other: Angle | float) -> Angle:
        return self._joined(_core.Operator.subtract, self, other)

    def __rsub__(self, other: float) -> Angle:
        return self._joined(_core.Operator.subtract, other, self)

    def __mul__(self, other: Angle | float) -> Angle:
        return self._joined(_core.Operator.multiply, self, other)

    def __truediv__(self, other: Angle | float) -> Angle:
        return self._joined(_core.Operator.divide, self, other)

    def __rtruediv__(self, other: float) -> Angle:
        return self._joined(_core.Operator.divide, other, self)

    def __pow__(self, other: Angle | float) -> Angle:
        return self._joined(_core.Operator.power, self, other)

    def __rpow__(self, other: float) -> Angle:
        return self._joined(_core.Operator.power, other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"<Angle {self._circuit._core.print_angle(self._node)}>"


def _conditions(controls: Sequence[int], zero_controls: Sequence[int]) -> list[tuple[int, bool]]:
    return [(qubit, True) for qubit in controls] + [(qubit, False) for qubit in zero_controls]


class Circuit(GateMethods):
    """Gates on qubits, with named parameters. Qubit 0 is the lowest bit, and gates mean what Qiskit's mean.

    Each gate is a method that takes its angles and then its qubits, as in `circuit.ry("theta", 0).cx(0, 1)`.
    An angle is a number, the name of a parameter, or an `Angle`.
    """

    # The same circuit in the gates that noise should follow, if those differ, and the size at which that holds.
    _for_noise: tuple[int, Callable[[], Circuit]] | None = None

    def __init__(self, qubits: int, bits: int = 0) -> None:
        self._core = _core.Circuit(qubits)
        self._indices: dict[str, int] = {}
        if bits > 0:
            self._core.add_register("c", bits)

    @classmethod
    def _wrap(cls, core: _core.Circuit) -> Circuit:
        circuit = cls.__new__(cls)
        circuit._core = core
        circuit._indices = {name: index for index, name in enumerate(core.inputs)}
        return circuit

    @classmethod
    def from_qasm(cls, source: str | os.PathLike[str]) -> Circuit:
        """From OpenQASM 2 or 3: the text itself, or the path of a file."""
        if isinstance(source, str) and ";" in source:
            core, notes = _core.parse_qasm(source.removeprefix("\ufeff"))
        else:
            core, notes = _core.read_qasm(os.fspath(source))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return cls._wrap(core)

    @classmethod
    def from_qiskit(cls, circuit: Any) -> Circuit:
        """From a `QuantumCircuit`. The parameters keep the order of `circuit.parameters`."""
        converted: Circuit = converter("qiskit", "circuit")(circuit)
        return converted

    @classmethod
    def from_pennylane(cls, function: Any, *arguments: Any) -> Circuit:
        """From a QNode, a quantum function or a tape. Wire w is qubit w, and measurements are left out.

        Each entry of the `arguments` becomes a parameter, in their order, so only their shapes matter.
        """
        converted: Circuit = converter("pennylane", "circuit")(function, arguments)
        return converted

    @property
    def qubits(self) -> int:
        """How many it has."""
        return self._core.qubits

    @property
    def parameters(self) -> list[str]:
        """Their names, in the order in which they were declared."""
        return self._core.inputs

    def parameter(self, name: str) -> Angle:
        """The parameter of this name, which is declared if it is new."""
        if name not in self._indices:
            self._indices[name] = len(self._indices)
            self._core.add_input(name)
        return Angle(self, self._core.input(self._indices[name]))

    def _node_of(self, angle: Angle | str | float) -> int:
        if isinstance(angle, str):
            angle = self.parameter(angle)
        if isinstance(angle, Angle):
            if angle._circuit is not self:
                raise _core.InputError("this angle belongs to another circuit")
            return angle._node
        if not math.isfinite(angle):
            raise _core.InputError(f"an angle is {angle}, but must be a finite number")
        return self._core.constant(float(angle))

    def add(
        self,
        gate: str,
        *arguments: Any,
        controls: Sequence[int] = (),
        zero_controls: Sequence[int] = (),
        inverse: bool = False,
    ) -> Self:
        """Appends a gate, given its angles and then its qubits. It acts where the controls are 1, or 0."""
        angles, _ = _core.gate_shape(gate) or (0, 0)
        conditions = _conditions(controls, zero_controls)
        nodes = [self._node_of(angle) for angle in arguments[:angles]]
        self._core.add_gate(gate, [*map(operator.index, arguments[angles:])], nodes, conditions, inverse)
        return self

    def evolve(
        self,
        hamiltonian: ObservableLike,
        time: Turn,
        *,
        controls: Sequence[int] = (),
        zero_controls: Sequence[int] = (),
    ) -> Self:
        """exp(-i time H), exactly. For one Pauli product, that is a rotation by twice the time."""
        terms = as_observable(hamiltonian)._core.terms()
        self._core.add_evolution(terms, [self._node_of(time)], _conditions(controls, zero_controls))
        return self

    def excite(
        self, angle: Turn, occupied: Sequence[int], empty: Sequence[int], *, fermionic: bool = False
    ) -> Self:
        """Turns the state in which `occupied` are 1 and `empty` are 0 toward its opposite, as `ry` turns 0 toward 1.

        If `fermionic`, it is exp(angle (T - T*) / 2) under Jordan and Wigner's mapping, where T is the product of a
        creation operator for each of `empty` and then an annihilation operator for each of `occupied`, in that order.
        """
        ones, zeros = ([*map(operator.index, qubits)] for qubits in (occupied, empty))
        if fermionic:
            self._core.add_fermionic_excitation(ones, zeros, self._node_of(angle))
        else:
            self._core.add_excitation(ones, zeros, [], self._node_of(angle), [])
        return self

    def unitary(
        self,
        matrix: ArrayLike,
        qubits: Sequence[int],
        *,
        controls: Sequence[int] = (),
        zero_controls: Sequence[int] = (),
    ) -> Self:
        """A dense matrix. Bit i of its index is `qubits[i]`."""
        first, on = len(self._core), [*map(operator.index, qubits)]
        conditions = _conditions(controls, zero_controls)
        self._core.add_entries(False, on, np.ascontiguousarray(matrix, complex), conditions)
        self._core.mark_block(first, "unitary", "", on, conditions, True)
        return self

    def load(self, amplitudes: ArrayLike | Sequence[Turn], qubits: Sequence[int] | None = None) -> Self:
        """Puts qubits that no gate has touched, by default all, into this state. Bit i of its index is `qubits[i]`.

        Numbers must be normalized. Parameters or angles among them make it a real state, which is normalized as it runs.
        """
        on = [*map(operator.index, range(self.qubits) if qubits is None else qubits)]
        given: Any = amplitudes
        if isinstance(given, list | tuple) and any(isinstance(each, Angle | str) for each in given):
            self._core.add_amplitudes(on, [*map(self._node_of, given)])
        else:
            self._core.add_entries(True, on, np.ascontiguousarray(given, complex), [])
        return self

    def measure(self, qubit: int, bit: int) -> Circuit:
        """Measures a qubit into a classical bit."""
        self._core.measure(qubit, bit)
        return self

    def reset(self, qubit: int) -> Circuit:
        """Puts a qubit back to 0."""
        self._core.reset(qubit, False)
        return self

    def bind(self, point: Point) -> Circuit:
        """A copy with a value for each parameter."""
        return self._wrap(self._core.bound(as_array(point, self.parameters)))

    def sample(
        self,
        point: Point = (),
        *,
        shots: int = 1000,
        seed: int = 0,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: str = "double",
    ) -> dict[str, int]:
        """Counts, keyed as Qiskit keys them. With no measurement in the circuit, every qubit is measured."""
        return self._outcomes(point, shots, seed, SimulatorOptions(noise, method, device, precision)).by_key()

    def _outcomes(self, point: Point, shots: int, seed: int, options: SimulatorOptions) -> _core.Outcomes:
        values = as_array(point, self.parameters)
        core = self._under(options.noise)._core
        check_noise(core, options.noise, is_sampled=True)
        return _core.sample(core, values, checked_shots(shots), seed, options._core)

    def state(
        self,
        point: Point = (),
        *,
        noise: Noise = None,
        method: str = "auto",
        device: str = "cpu",
        precision: str = "double",
    ) -> NDArray[np.complex128]:
        """The final amplitudes."""
        options = SimulatorOptions(noise, method, device, precision)
        bound = self._under(options.noise).bind(point)._core
        return Call(bound, [], (), [_core.Output.amplitudes()], options=options).values(()).view(complex)

    def draw(self) -> Drawing:
        """The first 400 gates as text, which a notebook shows as a picture."""
        return draw(self._core.panel())

    def copy(self) -> Circuit:
        """A circuit that can be changed without changing this one."""
        copy = type(self).__new__(type(self))
        copy._core, copy._indices = _core.Circuit(self._core), self._indices.copy()
        copy._for_noise = self._for_noise
        return copy

    __copy__ = copy

    def __deepcopy__(self, _memo: Any) -> Circuit:
        return self.copy()

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name != "_for_noise"}

    def _under(self, noise: str | bool) -> Circuit:
        if not noise or self._for_noise is None:
            return self
        parts, make = self._for_noise
        return make() if parts == self._core.parts else self

    def to_qasm(self) -> str:
        """The circuit as OpenQASM 3."""
        return self._core.qasm()

    def __repr__(self) -> str:
        return (
            f"<Circuit of {self.qubits} qubits, {len(self._core)} gates and {len(self._indices)} parameters>"
        )


def as_circuit(circuit: CircuitLike) -> Circuit:
    if isinstance(circuit, Circuit):
        return circuit
    if isinstance(circuit, str | os.PathLike):
        return Circuit.from_qasm(circuit)
    if comes_from("qiskit", circuit) and hasattr(circuit, "parameters") and hasattr(circuit, "cregs"):
        return Circuit.from_qiskit(circuit)
    if comes_from("pennylane", circuit) and hasattr(circuit, "operations"):
        return Circuit.from_pennylane(circuit)
    hint = (
        "; give a QNode to Circuit.from_pennylane, with its arguments"
        if comes_from("pennylane", circuit)
        else ""
    )
    raise TypeError(
        f"a circuit is a qnag.Circuit, a Qiskit QuantumCircuit, a PennyLane tape or OpenQASM, not {type(circuit).__name__}{hint}"
    )
