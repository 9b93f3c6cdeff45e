from __future__ import annotations

import csv
import html
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from . import _core
from ._result_keys import ResultKeys
from ._values import Array


class Step(NamedTuple):
    """What a callback is given after each step."""

    step: int
    x: Array
    value: float


class History(NamedTuple):
    """Arrays by step, from the start, which is step 0. Evaluations and shots are totals so far."""

    value: Array
    gradient_norm: Array
    evaluations: Array
    shots: Array


def _stored_histories(path: Path) -> list[History]:
    runs: list[list[list[float]]] = []
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["step"] == "0":
                runs.append([])
            runs[-1].append([float(row[name] or "nan") for name in History._fields])
    return [History(*np.array(rows).T) for rows in runs]


# The keys that change when a job finds its reference energies.
_KEYS_OF_REFERENCES = {"finding", "ground_energy", "reachable_energy", "runs"}


class Result(ResultKeys, Mapping[str, Any]):
    """The keys of result.json, as items and as attributes. For a comparison, attributes fall back on the best run.

    A job that writes no folder finds its reference energies, the finding that quotes them and its report when they are first read.
    """

    # A pickle may lack these two. Neither is annotated, since a result's annotations are its keys.
    _job = cast(_core.Job | None, None)  # for as long as it has extras to find
    _lacks_references = False

    def __init__(
        self,
        result_json: str,
        report_json: str,
        histories: Sequence[Sequence[Array]],
        job: _core.Job | None = None,
    ) -> None:
        self._keys: dict[str, Any] = json.loads(result_json)
        self._report_json = report_json
        self._histories = [History(*series) for series in histories]
        self._job = job
        self._lacks_references = job is not None

    def _find_extras(self, report: bool = False) -> None:
        job = self._job
        if job is None or not (report or self._lacks_references):
            return
        result_json, report_json = job.with_extras(report)
        self._keys = json.loads(result_json) | {"seconds": self._keys["seconds"]}
        self._lacks_references = False
        if report:
            self._report_json, self._job = report_json, None

    def __getstate__(self) -> dict[str, Any]:
        self._find_extras(report=True)
        return self.__dict__

    def __getitem__(self, key: str) -> Any:
        if key in _KEYS_OF_REFERENCES:
            self._find_extras()
        return self._keys[key]

    def __iter__(self) -> Iterator[str]:
        self._find_extras()
        return iter(self._keys)

    def __len__(self) -> int:
        self._find_extras()
        return len(self._keys)

    def __bool__(self) -> bool:
        return True

    def _attributes(self) -> dict[str, Any]:
        keys: dict[str, Any] = self.__dict__.get("_keys", {})
        return {**keys["runs"][keys["best_run"]], **keys} if "runs" in keys else keys

    def __dir__(self) -> list[str]:
        self._find_extras()
        return [*super().__dir__(), *self._attributes()]

    if (
        not TYPE_CHECKING
    ):  # so that a type checker knows only the names of ResultKeys, and reports a mistyped one

        def __getattr__(self, name: str) -> Any:
            if name in _KEYS_OF_REFERENCES:
                self._find_extras()
            found = self._attributes()
            if name not in found:
                raise AttributeError(f"this result has no {name!r}; it has {', '.join(found)}")
            return found[name]

    @property
    def x(self) -> Array:
        """The parameters as an array."""
        return np.array(list(self.parameters.values()), dtype=float)

    @property
    def histories(self) -> list[History]:
        """One for each compared run."""
        return self._histories or _stored_histories(Path(self._keys["out"]) / "history.csv")

    @property
    def history(self) -> History:
        """That of the best run."""
        return self.histories[int(self._keys.get("best_run", 0))]

    def write_report(self, path: str | os.PathLike[str]) -> None:
        """Writes the report: one HTML file that works offline."""
        self._find_extras(report=True)
        if not self._report_json:
            page = (Path(self._keys["out"]) / "report.html").read_text(encoding="utf-8")
        else:
            page = _core.render_report(self._report_json)
        Path(path).write_text(page, encoding="utf-8")

    def __repr__(self) -> str:
        return f"<Result: {self.finding}>"

    def _repr_html_(self) -> str:
        self._find_extras(report=True)
        runs = json.loads(self._report_json or "{}").get("runs", [])
        return f"<p><b>{html.escape(self.finding)}</b></p>{_chart(runs)}"


def _chart(runs: list[dict[str, Any]]) -> str:
    """Value by step as a small SVG, since the report's plotting library would add megabytes to a notebook."""
    colors = ["#2563c9", "#e4672b", "#1a9a6c", "#b0409b", "#c99a0b", "#2aa3c4"]
    lines = [
        [(s, v) for s, v in zip(run["steps"], run["values"], strict=True) if v is not None] for run in runs
    ]
    values = [value for line in lines for _, value in line]
    if not values:
        return ""
    low, high, last = min(values), max(values), max(step for line in lines for step, _ in line)
    parts = [
        '<path d="M80 10V190H440" fill="none" stroke="#9aa7ba"/>',
        f'<text x="74" y="16" text-anchor="end">{high:.5g}</text><text x="74" y="190" text-anchor="end">{low:.5g}</text>',
        f'<text x="80" y="206">0</text><text x="440" y="206" text-anchor="end">step {last}</text>',
    ]
    for i, (run, line) in enumerate(zip(runs, lines, strict=True)):
        points = " ".join(
            f"{80 + 360 * s / (last or 1):.1f},{190 - 180 * ((v - low) / (high - low or 1)):.1f}"
            for s, v in line
        )
        color = colors[i % len(colors)]
        parts.append(f'<polyline points="{points}" fill="none" stroke="{color}" stroke-width="2"/>')
        parts.append(f'<text x="450" y="{16 + 16 * i}" fill="{color}">{html.escape(run["label"])}</text>')
    return f'<svg width="580" height="212" font-size="12" fill="currentColor">{"".join(parts)}</svg>'
