"""`minimize`, and the other commands that optimize. Each option is the command's flag of the same name."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import json
import os
import sys
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, Unpack, runtime_checkable

import numpy as np

from . import _core
from ._options import (
    MaxcutOptions,
    MinimizeOptions,
    PathName,
    RunOptions,
    TrainOptions,
    checked,
)
from ._progress import progress_bar
from ._sources import frame_source, graph_source
from ._values import Array, Point, as_array, as_bounds, comes_from
from .circuit import as_circuit
from .expectation import Expectation
from .molecule import Molecule
from .noise import noise_text
from .objectives import Objective, Sum
from .result import Result, Step

Callback = Callable[[Step], object]
_InputObject = _core.Circuit | _core.Observable | _core.Molecule | _core.Graph | _core.Sum
Sample = tuple[float, Sequence[float] | None]


@runtime_checkable
class ShotObjective(Protocol):
    """An objective that only shots can estimate, such as `qnag.qiskit.EstimatorObjective`.

    If each value takes its shots in several measurement bases, an attribute `bases` says how many.
    """

    parameters: list[str]
    circuits_for_gradient: int

    def sample(self, point: Sequence[float], with_gradient: bool, shots: int) -> Sample: ...


def request_for(command: str, **options: Any) -> _core.Request:
    """Inputs that are in memory go as objects, and the other options as JSON."""
    settings: dict[str, Any] = {"command": command}
    objects: dict[str, Any] = {}
    for name, value in options.items():
        if value is None:
            continue
        if name == "circuit" and not isinstance(value, str | os.PathLike):
            value = as_circuit(value)._under(options.get("noise") is not None)._core
        if isinstance(value, _InputObject):
            objects[name] = value
            continue
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        elif name == "init" and not isinstance(value, str):
            value = json.dumps(
                dict(value) if isinstance(value, Mapping) else np.ravel(value).tolist(), default=float
            )
        elif name == "optimizer" and isinstance(value, str):
            value = value.split(",")
        elif name in ("lr", "drop", "keep", "text"):
            value = np.atleast_1d(value).tolist()
        elif name in ("shots", "noise"):
            value = str(value) if name == "shots" else noise_text(value)
        settings[name] = value.item() if isinstance(value, np.generic) else value
    shown = [f"{name}={_shown(value)}" for name, value in options.items() if value is not None]
    settings["command_line"] = f"qnag.{command}({', '.join(shown)})"
    return _core.Request(json.dumps(settings), objects)


def _shown(value: Any) -> str:
    """For the report, which names what was in memory but never holds it."""
    if isinstance(value, dict) and set(value) == {"name", "text"}:
        return str(value["name"])
    if isinstance(value, _InputObject):
        return type(value).__name__.lower()
    text = repr(os.fspath(value) if isinstance(value, os.PathLike) else value)
    return text if len(text) < 200 and not text.startswith("<") else "..."


def pass_on(is_warning: bool, note: str) -> None:
    if is_warning:
        warnings.warn(note, stacklevel=3)
    else:
        print(note, file=sys.stderr)


def _observer(callback: Callback | None) -> Callable[[int, Sequence[float], float], bool] | None:
    def goes_on(step: int, point: Sequence[float], value: float) -> bool:
        try:
            answer = callback and callback(Step(step, np.array(point), value))
            return answer is not True and answer is not np.True_
        except StopIteration:
            return False

    return goes_on if callback else None


@dataclasses.dataclass(frozen=True)
class _Watcher:
    """How the caller follows a job."""

    callback: Callback | None
    progress: bool

    def run(self, start: Callable[..., tuple[str, str, Any]], *arguments: Any) -> Result:
        """`start` is a method of `_core.Job`."""
        job = _core.Job(pass_on, _observer(self.callback))
        with progress_bar(lambda: job.progress) if self.progress else contextlib.nullcontext():
            answer = start(job, *arguments)
        return Result(*answer, job if job.has_extras else None)


def _run(command: str, watcher: _Watcher, keeps_folder: bool = True, /, **options: Any) -> Result:
    start = _core.Job.run_in_folder if keeps_folder else _core.Job.minimize
    return watcher.run(start, request_for(command, **options))


def train(
    table: Any = None,
    *,
    callback: Callback | None = None,
    progress: bool = False,
    **keywords: Unpack[TrainOptions],
) -> Result:
    """`qnag train` on a CSV file or a pandas data frame. For arrays there is `QuantumClassifier`."""
    options = checked("train", keywords, TrainOptions)
    if comes_from("pandas", table) and hasattr(table, "columns"):
        left_out = np.atleast_1d(options.get("drop") or []).tolist()
        categories = [str(name) for name in table.select_dtypes("category") if str(name) not in left_out]
        text = [*np.atleast_1d(options.get("text") or []).tolist(), *categories]
        table, options = frame_source(table), {"header": "yes"} | options | {"text": text or None}
    elif not isinstance(table, str | os.PathLike | None):
        raise TypeError(f"a table is a path or a pandas data frame, not {type(table).__name__}")
    return _run("train", _Watcher(callback, progress), table=table, **options)


def descend(
    formula: str, *, callback: Callback | None = None, progress: bool = False, **options: Unpack[RunOptions]
) -> Result:
    """`qnag descend`: minimizes a formula, which is given as text."""
    return _run(
        "descend", _Watcher(callback, progress), formula=formula, **checked("descend", options, RunOptions)
    )


def maxcut(
    graph: Any, *, callback: Callback | None = None, progress: bool = False, **keywords: Unpack[MaxcutOptions]
) -> Result:
    """`qnag maxcut` on a file or a NetworkX graph. The result spells the nodes as text."""
    options = checked("maxcut", keywords, MaxcutOptions)
    if comes_from("networkx", graph):
        graph = graph_source(graph, options.pop("weight", None) or "weight")
        options = {"case": "keep"} | options
    elif not isinstance(graph, str | os.PathLike):
        raise TypeError(f"a graph is a path or a NetworkX graph, not {type(graph).__name__}")
    return _run("maxcut", _Watcher(callback, progress), graph=graph, **options)


def resume(
    run: PathName, *, device: str | None = None, callback: Callback | None = None, progress: bool = False
) -> Result:
    """Continues the run in this folder from its checkpoint, by default on its own device if that is there."""
    _core.require_device(device or "cpu")
    return _Watcher(callback, progress).run(_core.Job.resume, os.fspath(run), device or "")


def set_threads(count: int) -> None:
    """Sets how many threads qnag uses; 0 means every usable core."""
    _core.set_threads(count)


def devices() -> list[dict[str, Any]]:
    """What `device=` can name. Each has `device`, `name`, `runtime`, `is_gpu` and `memory_bytes`."""
    return list(json.loads(_core.devices())["devices"])


def _minimize_expectation(expectation: Expectation, watcher: _Watcher, options: dict[str, Any]) -> Result:
    own: dict[str, Any] = {
        "noise": expectation.noise or None,
        "precision": expectation.precision,
        "method": None if expectation.options.method == "auto" else expectation.method,
        "device": expectation.device,
    }
    options = {"shots": expectation.shots or None, "seed": expectation.seed} | own | options
    circuit, observable = expectation._circuit, expectation.observable
    if options.get("out") is None:
        if any(options[name] != value for name, value in own.items()):
            given = {name: options[name] for name in own if options[name] is not None}
            expectation = Expectation(circuit, observable, **given)
        request = request_for("minimize", **options)
        return watcher.run(_core.Job.minimize_energy, request, expectation._energy.problem)
    return _run("minimize", watcher, circuit=circuit, observable=observable._core, **options)


def _minimize_sum(total: Sum, watcher: _Watcher, options: dict[str, Any]) -> Result:
    own: dict[str, Any] = {"seed": total._seed()}
    if len(devices := {term.options.device for term in total._circuit_terms}) == 1:
        own["device"] = devices.pop()  # so that the run can move to the CPU if that device is gone
    return _run(
        "minimize", watcher, "out" in options, observable=total._core("noise" in options), **own | options
    )


def _minimize_molecule(molecule: Molecule, watcher: _Watcher, options: dict[str, Any]) -> Result:
    start = options["init"]
    if "occupations" in options:
        molecule = molecule.starting_from(options.pop("occupations"))
    if isinstance(start, Mapping):  # another geometry's symmetry may allow other excitations
        layers = options.get("layers", 1)
        allowed = molecule.uccsd(layers=layers).parameters
        forbidden = set(molecule.uccsd(symmetry=False, layers=layers).parameters).difference(allowed)
        options["init"] = dict.fromkeys(allowed, 0.0) | {
            name: start[name] for name in start if name not in forbidden
        }
    is_stored = isinstance(start, str | os.PathLike) and os.path.isfile(start)
    if molecule._has_scf_signs and (is_stored or isinstance(start, Mapping)):
        options["fits_signs"] = True
    return _run("minimize", watcher, options.get("out") is not None, observable=molecule._core, **options)


def minimize(
    objective: Objective | Molecule | ShotObjective | Callable[[Array], Any],
    x0: Point | str | None = None,
    *,
    jac: Callable[[Array], Any] | bool | None = None,
    noisy: bool = False,
    bounds: Any = None,
    callback: Callback | None = None,
    progress: bool = False,
    **keywords: Unpack[MinimizeOptions],
) -> Result:
    """Minimizes an `Expectation`, a sum of `Objective`s, a `Molecule`'s UCCSD energy, an objective on hardware, or any function of an array.

    For a function, `jac` is its gradient, or True if it returns the value and the gradient together; with
    neither, the gradient comes from finite differences. `noisy` chooses steps that never compare two values.
    `bounds` has a pair for each parameter, as in SciPy, and the objective is never asked outside them.
    `callback` gets a `Step`, and stops the run by returning True or raising StopIteration. `progress` shows a bar with the time left.
    With `out=`, a `Molecule` or any of qnag's own objectives writes a run folder with checkpoints, for `resume`.
    For a sum, `shots` replaces those of each `Expectation`, and `noise`, `method`, `device` and `precision` those of each term.
    """
    options: dict[str, Any] = {"init": x0} | checked("minimize", keywords, MinimizeOptions)
    watcher = _Watcher(callback, progress)
    if "checkpoint_every" in options and "out" not in options:
        raise _core.InputError("checkpoint_every needs a run folder, so give out= too")
    if isinstance(objective, Molecule):
        if jac is not None or noisy or bounds is not None:
            raise _core.InputError("jac, noisy and bounds do not apply to a Molecule")
        return _minimize_molecule(objective, watcher, options)
    if for_molecule := [name for name in ("layers", "occupations", "spin_penalty") if name in options]:
        raise _core.InputError(f"{', '.join(for_molecule)} can be used only with a Molecule")
    if bounds is not None:
        given = len(x0) if isinstance(x0, Mapping) else np.size(np.asarray(x0))
        size = len(objective.parameters) if isinstance(objective, Objective | ShotObjective) else given
        options["lower"], options["upper"] = (side.tolist() for side in as_bounds(bounds, size))
    if isinstance(objective, Objective) and (jac is not None or noisy):
        raise _core.InputError(
            "an Expectation or other Objective has its own gradient and noise, so jac and noisy do not apply"
        )
    if isinstance(objective, Expectation):
        return _minimize_expectation(objective, watcher, options)
    if isinstance(objective, Objective) and objective._as_sum()._circuit_terms:
        return _minimize_sum(objective._as_sum(), watcher, options)

    refused = ["out", "noise", "precision", "method", "device"] + (
        [] if isinstance(objective, ShotObjective) else ["shots"]
    )
    if misplaced := [name for name in refused if name in options] + ["explain"] * bool(
        options.get("explain")
    ):
        raise _core.InputError(
            f"{', '.join(misplaced)} can be used only with an Expectation, a Fidelity, a CVaR or a sum of them"
        )
    if isinstance(objective, ShotObjective):
        sample, names, circuits = objective.sample, objective.parameters, objective.circuits_for_gradient
    elif isinstance(objective, Objective):
        names, circuits = objective.parameters, None
        sample = _sampler(objective.value_and_gradient, True, (len(names),))
    else:
        if x0 is None or isinstance(x0, str):
            raise _core.InputError("a function needs a starting point x0")
        names = list(x0) if isinstance(x0, Mapping) else [f"x{i}" for i in range(np.size(x0))]
        sample, circuits = _sampler(objective, jac, as_array(x0, names).shape), None
    has_gradient = bool(jac) or isinstance(objective, ShotObjective)
    bases, shiftable = getattr(objective, "bases", 1), getattr(objective, "_shiftable", None)
    own = _core.OwnFunction(sample, noisy, has_gradient, circuits, bases, shiftable and shiftable())
    request = request_for("minimize", **options)
    return watcher.run(_core.Job.minimize_function, request, own, names)


def _sampler(function: Callable[[Array], Any], jac: Any, shape: tuple[int, ...]) -> Callable[..., Sample]:
    def sample(point: Sequence[float], with_gradient: bool, shots: int) -> Sample:
        value, gradient = function(np.reshape(point, shape)), None
        if jac is True:
            value, gradient = value
        elif jac and with_gradient:
            gradient = jac(np.reshape(point, shape))
        return float(np.asarray(value).item()), None if gradient is None else np.ravel(gradient).astype(
            float
        ).tolist()

    return sample


def _list_keywords(job: Callable[..., Result], kind: type) -> None:
    """Puts each keyword in the job's signature, and the command's own help for it in the docstring."""
    signature = inspect.signature(job)
    keywords = [
        inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=False if text == "bool" else None, annotation=text
        )
        for name, text in ((name, hint.__forward_arg__) for name, hint in kind.__annotations__.items())
    ]
    named = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    vars(job)["__signature__"] = signature.replace(parameters=[*named, *keywords])
    lines = [
        textwrap.fill(f"{name}: {help}.", 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, help in _core.option_help(job.__name__)
        if name in kind.__annotations__
    ]
    job.__doc__ = "\n".join([(job.__doc__ or "").rstrip(), "", *lines])


_list_keywords(train, TrainOptions)
_list_keywords(descend, RunOptions)
_list_keywords(maxcut, MaxcutOptions)
_list_keywords(minimize, MinimizeOptions)
