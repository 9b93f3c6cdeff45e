"""A method for each row of the gate table."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias, TypedDict, Unpack

if TYPE_CHECKING:
    from .circuit import Angle

Turn: TypeAlias = "Angle | str | float"


class Modifiers(TypedDict, total=False):
    controls: Sequence[int]
    zero_controls: Sequence[int]
    inverse: bool


class GateMethods:
    if TYPE_CHECKING:

        def add(self, gate: str, *arguments: Any, **more: Unpack[Modifiers]) -> Self: ...

    def gphase(self, angle: Turn, **more: Unpack[Modifiers]) -> Self:
        """exp(i angle) on the whole state."""
        return self.add("gphase", angle, **more)

    def id(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The identity."""
        return self.add("id", qubit, **more)

    def u0(self, angle: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The identity, whatever its angle."""
        return self.add("u0", angle, qubit, **more)

    def x(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """NOT."""
        return self.add("x", qubit, **more)

    def y(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """Pauli Y."""
        return self.add("y", qubit, **more)

    def z(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """Pauli Z."""
        return self.add("z", qubit, **more)

    def h(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """Hadamard."""
        return self.add("h", qubit, **more)

    def s(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The square root of Z."""
        return self.add("s", qubit, **more)

    def sdg(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The inverse of S."""
        return self.add("sdg", qubit, **more)

    def t(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The square root of S."""
        return self.add("t", qubit, **more)

    def tdg(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The inverse of T."""
        return self.add("tdg", qubit, **more)

    def sx(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The square root of X."""
        return self.add("sx", qubit, **more)

    def sxdg(self, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The inverse of SX."""
        return self.add("sxdg", qubit, **more)

    def rx(self, angle: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """exp(-i angle X / 2)."""
        return self.add("rx", angle, qubit, **more)

    def ry(self, angle: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """exp(-i angle Y / 2)."""
        return self.add("ry", angle, qubit, **more)

    def rz(self, angle: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """exp(-i angle Z / 2)."""
        return self.add("rz", angle, qubit, **more)

    def p(self, angle: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """exp(i angle) where the qubit is 1."""
        return self.add("p", angle, qubit, **more)

    def u2(self, phi: Turn, lam: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """U(pi / 2, phi, lam)."""
        return self.add("u2", phi, lam, qubit, **more)

    def u(self, theta: Turn, phi: Turn, lam: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """P(phi) RY(theta) P(lam)."""
        return self.add("u", theta, phi, lam, qubit, **more)

    def cx(self, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled X."""
        return self.add("cx", control, target, **more)

    def cy(self, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled Y."""
        return self.add("cy", control, target, **more)

    def cz(self, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled Z."""
        return self.add("cz", control, target, **more)

    def ch(self, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled H."""
        return self.add("ch", control, target, **more)

    def csx(self, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled SX."""
        return self.add("csx", control, target, **more)

    def crx(self, angle: Turn, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled RX."""
        return self.add("crx", angle, control, target, **more)

    def cry(self, angle: Turn, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled RY."""
        return self.add("cry", angle, control, target, **more)

    def crz(self, angle: Turn, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled RZ."""
        return self.add("crz", angle, control, target, **more)

    def cp(self, angle: Turn, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled P."""
        return self.add("cp", angle, control, target, **more)

    def cu3(
        self, theta: Turn, phi: Turn, lam: Turn, control: int, target: int, **more: Unpack[Modifiers]
    ) -> Self:
        """Controlled U."""
        return self.add("cu3", theta, phi, lam, control, target, **more)

    def cu(
        self,
        theta: Turn,
        phi: Turn,
        lam: Turn,
        gamma: Turn,
        control: int,
        target: int,
        **more: Unpack[Modifiers],
    ) -> Self:
        """Controlled exp(i gamma) U."""
        return self.add("cu", theta, phi, lam, gamma, control, target, **more)

    def swap(self, a: int, b: int, **more: Unpack[Modifiers]) -> Self:
        """Exchanges two qubits."""
        return self.add("swap", a, b, **more)

    def rxx(self, angle: Turn, a: int, b: int, **more: Unpack[Modifiers]) -> Self:
        """exp(-i angle X X / 2)."""
        return self.add("rxx", angle, a, b, **more)

    def ryy(self, angle: Turn, a: int, b: int, **more: Unpack[Modifiers]) -> Self:
        """exp(-i angle Y Y / 2)."""
        return self.add("ryy", angle, a, b, **more)

    def rzz(self, angle: Turn, a: int, b: int, **more: Unpack[Modifiers]) -> Self:
        """exp(-i angle Z Z / 2)."""
        return self.add("rzz", angle, a, b, **more)

    def rzx(self, angle: Turn, a: int, b: int, **more: Unpack[Modifiers]) -> Self:
        """exp(-i angle Z X / 2)."""
        return self.add("rzx", angle, a, b, **more)

    def ccx(self, a: int, b: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Toffoli."""
        return self.add("ccx", a, b, target, **more)

    def cswap(self, control: int, a: int, b: int, **more: Unpack[Modifiers]) -> Self:
        """Controlled SWAP."""
        return self.add("cswap", control, a, b, **more)

    def rccx(self, a: int, b: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """Toffoli, up to relative phases."""
        return self.add("rccx", a, b, target, **more)

    def rc3x(self, a: int, b: int, c: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """X with three controls, up to relative phases."""
        return self.add("rc3x", a, b, c, target, **more)

    def c3x(self, a: int, b: int, c: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """X with three controls."""
        return self.add("c3x", a, b, c, target, **more)

    def c3sqrtx(self, a: int, b: int, c: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """SX with three controls."""
        return self.add("c3sqrtx", a, b, c, target, **more)

    def c4x(self, a: int, b: int, c: int, d: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """X with four controls."""
        return self.add("c4x", a, b, c, d, target, **more)

    # OpenQASM's other names.
    def u1(self, angle: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The gate `p`, under a name that a noise model may tell apart."""
        return self.add("u1", angle, qubit, **more)

    def u3(self, theta: Turn, phi: Turn, lam: Turn, qubit: int, **more: Unpack[Modifiers]) -> Self:
        """The gate `u`, under a name that a noise model may tell apart."""
        return self.add("u3", theta, phi, lam, qubit, **more)

    def cu1(self, angle: Turn, control: int, target: int, **more: Unpack[Modifiers]) -> Self:
        """The gate `cp`, under a name that a noise model may tell apart."""
        return self.add("cu1", angle, control, target, **more)

    U = u
    phase = p
    CX = cx
    cphase = cp
