"""Conversion between data frames and the columns of the native module."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

if TYPE_CHECKING:
    import polars as pl

# The header, the cells as bytes of doubles or as a list, and a factor's baseline.
InputColumn: TypeAlias = tuple[str, bytes | list[object], str | None]
OutputColumn: TypeAlias = tuple[str, bytearray | list[str | None], str | None]


@runtime_checkable
class PolarsFrame(Protocol):
    """The part of `polars.DataFrame` that is used, so that polars need not be installed."""

    def get_columns(self) -> list["pl.Series"]: ...


def _convert_polars_column(cells: "pl.Series") -> InputColumn:
    if cells.dtype.is_numeric():
        return cells.name, cells.cast(float).to_numpy().tobytes(), None
    # An Enum has ordered categories, and a Categorical has none.
    is_factor = cells.dtype.base_type().__name__ == "Enum"
    baseline = next(iter(cells.drop_nulls().sort()), None) if is_factor else None
    return cells.name, ["" if cell is None else cell for cell in cells.to_list()], baseline


def _convert_column(name: object, cells: "pd.Series[Any]") -> InputColumn:
    if is_numeric_dtype(cells) and not is_bool_dtype(cells):
        return str(name), cells.to_numpy(np.float64, na_value=np.nan).tobytes(), None
    is_factor = isinstance(cells.dtype, pd.CategoricalDtype) and cells.notna().any()
    text: list[object] = cells.astype(object).to_numpy(na_value="").tolist()
    return str(name), text, str(cells.cat.remove_unused_categories().cat.categories[0]) if is_factor else None


def iter_columns(frame: pd.DataFrame | PolarsFrame, is_sheet: bool = False) -> Iterator[InputColumn]:
    """Yields the index, unless it is unnamed integers, and then the columns."""
    if not isinstance(frame, pd.DataFrame):
        yield from map(_convert_polars_column, frame.get_columns())
        return
    if frame.index.names != [None] or not is_integer_dtype(frame.index):
        headers = {str(name).lower() for name in frame.columns}
        default_header = "sample" if is_sheet and not headers & {"sample", "sample_id"} else ""
        for name, (_, cells) in zip(frame.index.names, frame.index.to_frame(index=False).items(), strict=True):
            if str(name).lower() not in headers:
                yield _convert_column(name or default_header, cells)
    yield from (_convert_column(name, cells) for name, cells in frame.items())


def build_frame(columns: Iterable[OutputColumn]) -> pd.DataFrame:
    """Builds a data frame without copying the numeric columns."""
    arrays = {name: np.frombuffer(cells) if isinstance(cells, bytearray) else cells for name, cells, _ in columns}
    return pd.DataFrame(arrays, copy=False)
