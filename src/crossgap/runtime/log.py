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


def as_text(cell: str) -> str:
    """A CSV cell that a spreadsheet shows, and never runs as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(tuple("=+-@\t\r")) else cell


class LogWriter:
    """A new CSV file that is complete after every row, so a crash loses nothing."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("x", newline="", encoding="utf-8", buffering=1)
        self._rows = csv.writer(self._file, lineterminator="\n")
        self._signals: list[str] = []

    def write(self, time: float, signals: Mapping[str, ArrayLike]) -> None:
        """Add what was read at `time` (s) and the commands sent then. Names never change."""
        if not self._signals:
            self._signals = list(signals)
            names = [c for name in signals for c in column_names(name, np.size(signals[name]))]
            self._rows.writerow(["time", *map(as_text, names), VERSION_COLUMN])
        cells = np.concatenate([np.ravel(signals[name]) for name in self._signals], dtype=float)
        self._rows.writerow([round(time, 9), *cells.tolist(), FORMAT_VERSION])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
