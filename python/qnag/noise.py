"""A device's noise, by gate and by qubit."""

from __future__ import annotations

import json
import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._converters import converter, converter_for

Gates = str | Sequence[str] | None
GateQubits = Sequence[int] | Sequence[Sequence[int]] | None
Qubits = int | Sequence[int] | None

_HEADER = {"kind": "qnag noise model", "format": _core.STORED_FORMAT}


class NoiseModel:
    """Noise for `noise=`, or for `--noise FILE` once it is saved. Each method adds to it and returns it.

    A channel follows the `gates` that it names, or every gate but those in `without`. `qubits` limits it to the gate
    on those qubits, in that order, or to a list of such gates. Channels act in the order in which they were added. One
    for a single qubit acts on each qubit of a two-qubit gate. The names "reset", "delay" and "measure" count as gates,
    and a measurement's noise comes before it. Times are in seconds, and `dt` is the unit of delays that have no other.
    """

    def __init__(self, *, dt: float | None = None) -> None:
        self._content: dict[str, Any] = {} if dt is None else {"dt": float(dt)}

    @classmethod
    def _of(cls, content: dict[str, Any]) -> Self:
        model = cls()
        model._content = {key: value for key, value in content.items() if key not in _HEADER}
        return model

    @classmethod
    def from_qiskit(cls, source: Any, *, readout_in_values: bool = False) -> Self:
        """From Aer's `NoiseModel`, or from the calibration of a backend or its `Target`, as Aer's `from_backend` reads it.

        As in Aer, readout errors change samples but not expectation values, unless `readout_in_values` is set.
        """
        text = _core.read_noise(converter("qiskit", "noise")(source))
        return cls._of(json.loads(text) | {"readout_in_values": readout_in_values})

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """From a file that `save` wrote, or that was written by hand."""
        return cls._of(json.loads(_core.read_noise_file(os.fspath(path))))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes it as JSON, for `load` or for `--noise FILE`."""
        _core.save_noise(self.to_json(), os.fspath(path))

    def to_json(self) -> str:
        """The text of its file, on one line."""
        return json.dumps(_HEADER | self._content)

    def depolarizing(
        self, p: float, gates: Gates = None, qubits: GateQubits = None, *, without: Gates = None
    ) -> Self:
        """With probability p, the state of all the gate's qubits becomes fully mixed."""
        return self._add_rule({"depolarizing": float(p)}, gates, qubits, without)

    def pauli(
        self,
        probabilities: Mapping[str, float],
        gates: Gates = None,
        qubits: GateQubits = None,
        *,
        without: Gates = None,
    ) -> Self:
        """Errors such as {"X": 0.01} or {"IZ": 0.02}. As in Qiskit, the last letter is the gate's first qubit's."""
        return self._add_rule(
            {"pauli": {name: float(p) for name, p in probabilities.items()}}, gates, qubits, without
        )

    def amplitude_damping(
        self, p: float, gates: Gates = None, qubits: GateQubits = None, *, without: Gates = None
    ) -> Self:
        """1 decays to 0 with probability p."""
        return self._add_rule({"amplitude_damping": float(p)}, gates, qubits, without)

    def phase_damping(
        self, p: float, gates: Gates = None, qubits: GateQubits = None, *, without: Gates = None
    ) -> Self:
        """The coherence between 0 and 1 shrinks by the factor sqrt(1 - p)."""
        return self._add_rule({"phase_damping": float(p)}, gates, qubits, without)

    def kraus(
        self, operators: ArrayLike, gates: Gates = None, qubits: GateQubits = None, *, without: Gates = None
    ) -> Self:
        """Any channel, as a list of 2 x 2 or 4 x 4 matrices. The gate's first qubit is the low bit of an index."""
        matrices = np.asarray(operators, complex)
        parts = np.stack([matrices.real, matrices.imag], axis=-1)
        return self._add_rule({"kraus": parts.tolist()}, gates, qubits, without)

    def duration(
        self, seconds: float, gates: Gates = None, qubits: GateQubits = None, *, without: Gates = None
    ) -> Self:
        """The gate's qubits relax for this long, each by its own `relaxation`."""
        return self._add_rule({"duration": float(seconds)}, gates, qubits, without)

    def relaxation(
        self, t1: float, t2: float | None = None, qubits: Qubits = None, *, excited: float = 0
    ) -> Self:
        """Thermal relaxation, over delays and each gate's `duration`. `excited` is the probability of 1 at equilibrium."""
        times = {"t1": t1} if t2 is None else {"t1": t1, "t2": t2}
        finite = {name: float(time) for name, time in times.items() if time != np.inf}
        return self._add_qubits(finite | {"excited": float(excited)}, qubits)

    def readout(self, zero: float, one: float | None = None, qubits: Qubits = None) -> Self:
        """The probability that 0 is reported as 1, and that 1 is reported as 0, which is the same unless it is given."""
        return self._add_qubits({"readout": [float(zero), float(zero if one is None else one)]}, qubits)

    def _add_rule(self, effect: dict[str, Any], gates: Gates, qubits: GateQubits, without: Gates) -> Self:
        named = {"names": gates, "except": without}
        rule: dict[str, Any] = {
            key: np.atleast_1d(names).tolist() for key, names in named.items() if names is not None
        }
        if qubits is not None:
            rule["qubits"] = np.atleast_2d(qubits).tolist()
        _core.read_noise(json.dumps({"gates": [rule | effect], "qubits": [{"t1": 1}]}))
        return self._add("gates", [rule | effect])

    def _add_qubits(self, entry: dict[str, Any], qubits: Qubits) -> Self:
        entries = (
            [entry]
            if qubits is None
            else [{"index": operator.index(q)} | entry for q in np.atleast_1d(qubits)]
        )
        _core.read_noise(json.dumps({"qubits": entries}))
        if qubits is None:  # a qubit's own entry would override the general one, so it is set too
            indices = {each["index"] for each in self._content.get("qubits", []) if "index" in each}
            entries += [{"index": index} | entry for index in sorted(indices)]
        return self._add("qubits", entries)

    def _add(self, key: str, entries: list[dict[str, Any]]) -> Self:
        self._content = self._content | {key: [*self._content.get(key, []), *entries]}
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NoiseModel) and self._content == other._content

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        rules, qubits = (len(self._content.get(key, [])) for key in ("gates", "qubits"))
        return f"<NoiseModel with {rules} rules for gates and {qubits} for qubits>"


Noise = (
    NoiseModel | str | os.PathLike[str] | Mapping[str, Any] | Any | None
)  # Any is for Aer's models and backends


def _rate_text(kind: str, value: Any) -> str:
    return "+".join(np.atleast_1d(value)) if kind == "except" else repr(float(value))


def noise_text(noise: Noise) -> str:
    """Any form of `noise=` as the text that the library reads: rates, a model's JSON, or "" for none."""
    if noise is None:
        return ""
    if isinstance(noise, NoiseModel):
        return noise.to_json()
    if isinstance(noise, os.PathLike):
        return _core.read_noise_file(os.fspath(noise))
    if isinstance(noise, str):
        is_file = not noise.startswith("{") and (noise.endswith(".json") or os.path.exists(noise))
        return _core.read_noise_file(noise) if is_file else noise
    if convert := converter_for(noise, "noise"):
        return str(convert(noise))
    if isinstance(noise, Mapping) and {"gates", "qubits"} & set(noise):
        return json.dumps(dict(noise))
    if isinstance(noise, Mapping):
        return ",".join(f"{kind}={_rate_text(kind, value)}" for kind, value in noise.items())
    raise _core.InputError(
        f"noise is a {type(noise).__name__}, but must be a NoiseModel or its file, Aer's model, a backend, "
        "text such as 'depolarizing=0.001,readout=0.02', or a mapping of those kinds to probabilities"
    )


def check_noise(circuit: _core.Circuit, noise: str, is_sampled: bool = False) -> None:
    """Raises if the noise does not fit the circuit, and warns where it seems to miss it."""
    for warning in _core.noise_warnings(circuit, noise, is_sampled) if noise else ():
        warnings.warn(warning, stacklevel=3)
