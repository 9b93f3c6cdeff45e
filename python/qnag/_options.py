"""The keywords of each job. Each is the command's flag of that name, and None stands for its default."""

from __future__ import annotations

import difflib
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from ._values import Point
from .circuit import CircuitLike
from .noise import Noise

PathName = str | os.PathLike[str]
Columns = str | Sequence[str] | None


class RunOptions(TypedDict, total=False):
    """Of every job that optimizes. A list of optimizers or of rates compares them."""

    optimizer: str | Sequence[str] | None
    lr: float | Sequence[float] | None
    momentum: float | None
    steps: int | None
    tolerance: float | None
    init: Point | PathName | None
    starts: int | None
    trace: bool
    readout: bool
    shot_budget: float | None
    out: PathName | None
    checkpoint_every: float | None
    seed: int | None
    shots: int | Literal["auto"] | None
    noise: Noise
    precision: Literal["double", "single"] | None
    method: str | None
    device: str | None


class CircuitOptions(RunOptions, total=False):
    explain: bool


class MinimizeOptions(CircuitOptions, total=False):
    layers: int | None
    occupations: Sequence[int] | None
    spin_penalty: float | None
    reference: Literal["yes", "no"] | bool | None


class MaxcutOptions(CircuitOptions, total=False):
    format: Literal["edges", "matrix", "neighbours", "dimacs"] | None
    header: Literal["yes", "no"] | bool | None
    weight: str | None
    case: Literal["fold", "keep"] | None
    layers: int | None
    loops: Literal["ignore"] | None


class TrainOptions(CircuitOptions, total=False):
    label: str | None
    drop: Columns
    keep: Columns
    text: Columns
    regress: bool
    holdout: float | None
    cv: int | None
    group: str | None
    weight: str | None
    balance: bool
    penalty: float | None
    start_width: float | None
    model: Literal["quantum", "logistic", "least-squares"] | None
    qubits: int | None
    layers: int | None
    circuit: CircuitLike | None
    inputs: str | None
    batch: int | None
    encoding: str | None
    header: Literal["yes", "no"] | bool | None
    decimal: str | None
    dates: Literal["dmy", "mdy", "ymd"] | None
    case: Literal["fold", "keep"] | None


def checked(function: str, options: Mapping[str, Any], kind: type) -> dict[str, Any]:
    """Refuses a keyword that the function lacks, as Python does. One that is None is left out, so it overrides nothing."""
    for name in options:
        if name not in kind.__annotations__:
            close = difflib.get_close_matches(name, kind.__annotations__, 1)
            hint = f". Did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}{hint}")
    return {name: value for name, value in options.items() if value is not None}
