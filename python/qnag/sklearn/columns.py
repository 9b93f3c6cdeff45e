"""A data frame's or an array's columns, as the library takes them."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.utils.validation import check_array

from .._values import Array

# A column's name, its values and its categories. For text the values index the categories, and otherwise those are None.
Column = tuple[str, Array, list[str] | None]

_NUMBER_KINDS = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


def _spell(cell: Any) -> str:
    """A whole float is spelled as an integer, since pandas turns integers into floats in a column that has a gap."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell).strip()


def text_column(name: str, cells: Any) -> Column:
    import pandas as pd

    codes, distinct = pd.factorize(cells)
    places, categories = pd.factorize(np.array([_spell(cell) for cell in distinct], dtype=object), sort=True)
    return name, np.append(places, np.nan)[codes], list(categories)  # a missing cell's code is -1


def frame_column(name: str, cells: Any) -> Column:
    """Numbers where the cells are numbers. The library finds any dates and measurements among the rest."""
    import pandas as pd

    if isinstance(cells.dtype, pd.SparseDtype):
        cells = cells.sparse.to_dense()
    if cells.dtype.kind == "m":
        cells = cells / pd.Timedelta(days=1)
    elif cells.dtype == object and pd.api.types.infer_dtype(cells) in _NUMBER_KINDS:
        cells = cells.mask(cells.isna(), np.nan).astype(float)
    if cells.dtype.kind not in "biuf":
        return text_column(name, cells)
    numbers = check_array(cells.to_frame(), dtype=float, ensure_all_finite="allow-nan")
    return name, np.ascontiguousarray(numbers[:, 0]), None
