"""A log file as named columns of numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from crossgap.arrays import Array
from crossgap.errors import CrossgapError

MOST_ROWS = 5_000_000
MOST_BYTES = 1_000_000_000
_WITH_UNIT = re.compile(r"(.+?)\s*[\[(]([^\[\]()]+)[\])]")
_EMPTY = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-"]
_FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_GROUPED = r"^[-+]?[1-9]\d{0,2},\d{3}$"


def split_unit(heading: str) -> tuple[str, str | None]:
    """`time (ms)` is the column `time`, in ms."""
    match = _WITH_UNIT.fullmatch(heading.strip())
    return (match[1], match[2].strip()) if match else (heading.strip(), None)


def plain_name(heading: str) -> str:
    """A heading without what people vary: its unit, letter case and the marks between words."""
    return re.sub(r"[\s_./]+", ".", split_unit(heading)[0].lstrip("'").casefold()).strip(".")


@dataclass
class Table:
    """The columns of one file.

    Attributes:
        path: the file.
        headings: as the file spells them; they may repeat.
        cells: one series for each heading.
        rows: the number by which the file's user knows each row.
        decimal_comma: whether a comma in a number is surely its decimal mark.
    """

    path: Path
    headings: list[str]
    cells: list[pl.Series]
    rows: Array
    decimal_comma: bool = False

    def __post_init__(self) -> None:
        self._plain = [plain_name(heading) for heading in self.headings]

    def find(self, names: Sequence[str], exact_wins: bool = False) -> int | None:
        """The column called by the first of `names` that any column is."""
        for name in names:
            found = [i for i, plain in enumerate(self._plain) if plain == plain_name(name)]
            exact = [i for i in found if self.headings[i].strip() == name]
            found = exact if exact_wins and exact else found
            if len(found) > 1:
                listed = " and ".join(f"{self.headings[i]!r} (number {i + 1})" for i in found[:2])
                raise CrossgapError(
                    f"{self.path}: column {name!r} is ambiguous: it could be {listed}; "
                    "rename one, or choose under [columns] in calibrate.toml"
                )
            if found:
                return found[0]
        return None

    def fault(self, column: int, index: int, cause: str) -> CrossgapError:
        """An error about the cell at `index` of a column."""
        place = f"column {self.headings[column].strip()!r}, row {self.rows[index]}"
        return CrossgapError(f"{self.path}, {place}: {cause}")

    def numbers(self, column: int) -> Array:
        """A column, with NaN for empty cells. Dates and times of day become seconds."""
        cells = self.cells[column]
        if cells.dtype == pl.String:
            cells = self._parsed(column)
        if cells.dtype == pl.Time:
            cells = cells.to_physical() / 1e9
        elif cells.dtype.is_temporal():
            cells = (cells - cells.min()).dt.total_nanoseconds() / 1e9
        elif not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
            raise self.fault(column, 0, f"it holds {cells.dtype}, not numbers")
        numbers = cells.cast(pl.Float64).to_numpy(writable=True)
        if (huge := np.abs(numbers) > 1e20).any():
            raise self.fault(column, int(huge.argmax()), f"{numbers[huge][0]:g} is no measurement")
        return numbers

    def _parsed(self, column: int) -> pl.Series:
        written = self.cells[column]
        numbers = written.cast(pl.Float64, strict=False)
        if numbers.null_count() == written.null_count():
            return numbers
        text = written.str.strip_chars().str.replace("−", "-").str.to_lowercase().replace(_FLAGS)
        text = text.set(text.is_in(_EMPTY).fill_null(False), None)
        commas = text.str.contains(",", literal=True).fill_null(False)
        if commas.any():
            points = text.str.contains(".", literal=True) & ~text.str.contains(":")
            grouped = text.filter(commas).str.contains(_GROUPED).all() and not self.decimal_comma
            if points.any() or grouped:
                index = int(commas.arg_true()[0])
                cause = f"the comma in {written[index]!r} could mark decimals or thousands"
                raise self.fault(column, index, f"{cause}; write the column with points only")
            text = text.str.replace(",", ".", literal=True)
        numbers = text.cast(pl.Float64, strict=False)
        if numbers.null_count() == len(numbers) and text.str.contains(":").any():
            numbers = _clock_readings(text.str.to_uppercase())
        unread = numbers.is_null() & text.is_not_null()
        if unread.any():
            index = int(unread.arg_true()[0])
            raise self.fault(column, index, f"{written[index][:40]!r} is not a number")
        return numbers


def _clock_readings(text: pl.Series) -> pl.Series:
    """Dates with times, or times of day; null where a cell is neither."""
    try:
        if text.str.contains(r"^\d+:").all():
            return text.str.to_time(strict=False)
        return text.str.to_datetime(strict=False, time_unit="ns", time_zone="UTC")
    except pl.exceptions.PolarsError:
        return text.cast(pl.Float64, strict=False)


def require_size(path: Path, size: int, limit: int, unit: str) -> None:
    """Refuse a log that is too large to be meant."""
    if size > limit:
        raise CrossgapError(
            f"{path} holds {size:,} {unit}, and a log may hold {limit:,}: cut out the part to fit"
        )
