"""Running a command of the library, with data frames as inputs and outputs."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from . import _native
from ._frames import InputColumn, PolarsFrame, build_frame, iter_columns

File: TypeAlias = str | os.PathLike[str]
Table: TypeAlias = File | pd.DataFrame | PolarsFrame
Value: TypeAlias = Table | bool | float | Iterable[File | float] | None
# `NAME=PATH`, or a name, the index of a level if it is known, and columns.
ResultInput: TypeAlias = str | tuple[str, int | None, Iterable[InputColumn]]


def _format_values(keyword: str, value: object) -> list[str]:
    if isinstance(value, str | os.PathLike):
        return [os.fspath(value)]
    if isinstance(value, bool | np.bool_):
        return [str(value).lower()]
    if isinstance(value, int | float | np.number):
        return [str(value).removesuffix(".0")]
    if isinstance(value, Iterable) and not isinstance(value, Mapping | bytes) and getattr(value, "ndim", 1) == 1:
        return [text for item in value for text in _format_values(keyword, item)]
    hint = "Give text, a path, a number, a list or a data frame"
    raise TypeError(f"{keyword} cannot be a {type(value).__name__}. {hint}")


def run_command(
    command: str, options: Mapping[str, Value], results: Sequence[ResultInput] = ()
) -> tuple[str, dict[Path, pd.DataFrame]]:
    """Returns the summary, and the tables by their paths in a result directory. `results` is for `evaluate`."""
    keywords, frames = [], []
    for keyword, value in options.items():
        if isinstance(value, pd.DataFrame | PolarsFrame):
            frames.append((keyword, iter_columns(value, is_sheet=keyword == "samples")))
        elif value is not None:
            keywords.append((keyword, _format_values(keyword, value)))
    call = _native.Call(command, keywords, frames, results)
    tables: dict[Path, pd.DataFrame] = {}
    try:
        while True:
            message, table, summary = call.poll_event()
            if summary is not None:
                return summary, dict(sorted(tables.items()))
            if table:
                tables[table[0]] = build_frame(table[1])
            if message:
                print(message, file=sys.stderr)
    finally:
        call.cancel()
