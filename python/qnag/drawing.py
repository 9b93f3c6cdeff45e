"""A circuit as text, and as a picture for notebooks."""

from __future__ import annotations

import html
import json
from typing import Any, NamedTuple

_TEXT_WIDTH = 110
_DOTS = {"●": "currentColor", "○": "white"}


class _Symbol(NamedTuple):
    """One gate: what it shows on each row that it acts on."""

    marks: dict[int, str]

    @property
    def rows(self) -> range:
        return range(min(self.marks), max(self.marks) + 1)


_Column = list[_Symbol]


class Drawing(str):
    """The text, which prints without quotes."""

    _svg = ""

    def __repr__(self) -> str:
        return str(self)

    def _repr_svg_(self) -> str:
        return self._svg


def _symbol(gate: dict[str, Any], row_of: dict[int, int]) -> _Symbol:
    label = "M" if gate["name"] == "measure" else gate["name"].upper()
    label += ("†" if gate["inverse"] else "") + (f"({gate['angles']})" if gate["angles"] else "")
    label += "?" if gate.get("conditional") else ""
    roles = {"targets": label, "controls": "●", "zero_controls": "○"}
    return _Symbol({row_of[qubit]: mark for role, mark in roles.items() for qubit in gate[role]})


def _columns(symbols: list[_Symbol], rows: int) -> list[_Column]:
    """Each symbol takes the first column in which all the rows that it spans are free."""
    free = [0] * rows
    columns: list[_Column] = []
    for symbol in symbols:
        place = max(free[row] for row in symbol.rows)
        free[symbol.rows.start : symbol.rows.stop] = [place + 1] * len(symbol.rows)
        if place == len(columns):
            columns.append([])
        columns[place].append(symbol)
    return columns


def _width(column: _Column) -> int:
    return max(len(mark) for symbol in column for mark in symbol.marks.values())


def _as_text(columns: list[_Column], names: list[str]) -> str:
    """Wires are on even lines, and a wide circuit is folded."""
    margin = max(map(len, names))
    heads = [(names[i // 2] if i % 2 == 0 else "").rjust(margin) + " " for i in range(2 * len(names) - 1)]
    folds = [list(heads)]
    for column in columns or [[]]:
        width = (_width(column) if column else 0) + 2
        if len(folds[-1][0]) + width > _TEXT_WIDTH and folds[-1] != heads:
            folds.append(list(heads))
        cells: dict[int, str] = {}
        for symbol in column:
            lines = range(2 * symbol.rows.start, 2 * symbol.rows.stop - 1)
            cells |= {line: "│" if line % 2 else symbol.marks.get(line // 2, "┼") for line in lines}
        for line in range(len(heads)):
            mark = cells.get(line, "")
            fill = " " if line % 2 else "─"
            folds[-1][line] += (fill * ((width - len(mark)) // 2) + mark).ljust(width, fill)
    return "\n\n".join("\n".join(line.rstrip() for line in fold) for fold in folds)


def _shape(mark: str, x: float, y: float) -> str:
    if mark in _DOTS:
        return f'<circle cx="{x}" cy="{y}" r="4" fill="{_DOTS[mark]}" stroke="currentColor"/>'
    width = 7.5 * len(mark) + 12
    return (
        f'<rect x="{x - width / 2}" y="{y - 13}" width="{width}" height="26" rx="5" fill="#dbe6f8" stroke="#2563c9"/>'
        f'<text x="{x}" y="{y + 4}" text-anchor="middle" fill="#1c2333">{html.escape(mark)}</text>'
    )


def _as_svg(columns: list[_Column], names: list[str], note: str) -> str:
    def y_of(row: int) -> int:
        return 20 + 36 * row

    start = right = 7.5 * max(map(len, names)) + 8
    gates = []
    for column in columns:
        width = 7.5 * _width(column) + 22
        x, right = right + width / 2, right + width
        for symbol in column:
            gates.append(
                f'<path d="M{x} {y_of(symbol.rows[0])}V{y_of(symbol.rows[-1])}" stroke="currentColor"/>'
            )
            gates += [_shape(mark, x, y_of(row)) for row, mark in symbol.marks.items()]
    wires = [
        f'<text y="{y_of(row) + 4}">{name}</text><path d="M{start} {y_of(row)}H{right + 8}" stroke="#9aa7ba"/>'
        for row, name in enumerate(names)
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{max(right + 10, 7.5 * len(note))}" '
        f'height="{y_of(len(names)) + (4 if note else -16)}" font-family="monospace" font-size="12" fill="currentColor">'
        f'{"".join(wires + gates)}<text y="{y_of(len(names)) - 4}">{note}</text></svg>'
    )


def draw(panel_json: str) -> Drawing:
    panel = json.loads(panel_json)
    wires = panel["wires"] or [0]
    row_of = {qubit: row for row, qubit in enumerate(wires)}
    columns = _columns([_symbol(gate, row_of) for gate in panel["gates"]], len(wires))
    names = [f"q{qubit}" for qubit in wires]
    notes = {
        f"Only the start of {panel['gate_count']} gates is drawn.": not panel["is_whole"],
        "Only the gates among these qubits are drawn.": panel["has_gaps"],
        "Qubits with no gate here are left out.": len(wires) < panel["qubits"] and not panel["has_gaps"],
        "A gate with ? runs under a condition.": any("conditional" in gate for gate in panel["gates"]),
    }
    note = " ".join(text for text, applies in notes.items() if applies)
    drawing = Drawing(f"{_as_text(columns, names)}\n{note}".rstrip())
    drawing._svg = _as_svg(columns, names, note)
    return drawing
