"""Objects in memory as the text that a job would read from a file."""

from __future__ import annotations

import csv
import io
from typing import Any, TypedDict

from .circuit import Circuit


class Source(TypedDict):
    name: str
    text: str


def circuit_source(circuit: Circuit) -> Source:
    return {"name": "circuit", "text": circuit._core.__getstate__()}


def frame_source(frame: Any) -> Source:
    """The index is left out. Floats are written so that they read back exactly."""
    return {"name": "table", "text": frame.to_csv(index=False, header=[str(name) for name in frame.columns])}


def graph_source(graph: Any, weight: str) -> Source:
    """As a matrix with the nodes' names, which keeps their order and those that have no edge."""
    import networkx as nx

    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    names = [str(node) for node in graph]
    writer.writerow(["", *names])
    rows = nx.to_numpy_array(graph, weight=weight).tolist()
    writer.writerows([name, *row] for name, row in zip(names, rows, strict=True))
    return {"name": "graph", "text": text.getvalue()}
