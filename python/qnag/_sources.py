"""Data frames and graphs as the inputs of a job."""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np

from . import _core


class TextSource(TypedDict):
    name: str
    text: str


def frame_source(frame: Any) -> TextSource:
    """As CSV, since dates, units, ids and missing cells are told from the cells' text, as in a file.

    The index is left out. Floats are written so that they read back exactly.
    """
    return {"name": "table", "text": frame.to_csv(index=False, header=[str(name) for name in frame.columns])}


def graph_source(graph: Any, weight: str) -> _core.Graph:
    """The nodes keep their order. An undirected edge goes from the earlier node to the later."""
    places = {node: place for place, node in enumerate(graph)}
    edges = list(graph.edges(data=weight, default=1))
    for first, second, size in edges:
        if not _is_weight(size):
            raise _core.InputError(
                f"graph: the edge between {first!r} and {second!r} has the {weight} {size!r}, which is not a number below 1e100"
            )
    ends = np.array([(places[first], places[second]) for first, second, _ in edges], np.intc).reshape(-1, 2)
    if not graph.is_directed():
        ends.sort(axis=1)
    return _core.Graph([*map(str, graph)], ends, np.array([float(size) for *_, size in edges]))


def _is_weight(size: Any) -> bool:
    try:
        return abs(float(size)) < 1e100
    except (TypeError, ValueError):
        return False
