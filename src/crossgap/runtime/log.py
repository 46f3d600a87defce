"""Writing logs in the format that `crossgap calibrate` reads."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

FORMAT_VERSION = 1
VERSION_COLUMN = "format_version"


def column_names(name: str, size: int) -> list[str]:
    """The columns of a signal with `size` elements: `name`, `name.x`, ... or `name.0`, ..."""
    if size == 1:
        return [name]
    if size == 4 and name.endswith(".quat"):
        return [f"{name}.{axis}" for axis in "wxyz"]
    return [f"{name}.{element}" for element in ("xyz"[:size] if size <= 3 else range(size))]


def by_column(signals: Mapping[str, ArrayLike]) -> dict[str, float]:
    """Numbers and vectors as single numbers, under their `column_names`."""
    columns: dict[str, float] = {}
    for name, value in signals.items():
        if isinstance(value, float):
            columns[name] = float(value)
        else:
            cells = np.asarray(value, float).ravel().tolist()
            columns.update(zip(column_names(name, len(cells)), cells, strict=True))
    return columns


def as_text(cell: str) -> str:
    """A CSV cell that a spreadsheet shows, and never runs as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(tuple("=+-@\t\r")) else cell


class LogWriter:
    """A new CSV file that is complete after every row, so a crash loses nothing."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("x", newline="", encoding="utf-8", buffering=1)
        self._rows = csv.writer(self._file, lineterminator="\n")
        self._names: list[str] = []

    def write(self, time: float, signals: Mapping[str, ArrayLike]) -> None:
        """Add the readings at `time` (s) and the commands sent then. Names never change."""
        columns = by_column(signals)
        if not self._names:
            self._names = list(columns)
            self._rows.writerow(["time", *map(as_text, self._names), VERSION_COLUMN])
        cells = [columns.get(name, "") for name in self._names]
        self._rows.writerow([round(time, 9), *cells, FORMAT_VERSION])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
