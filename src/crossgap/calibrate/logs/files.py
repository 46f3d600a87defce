"""Opening log files of each format."""

import csv
import zipfile
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from crossgap.calibrate.logs.table import MOST_BYTES, MOST_ROWS, Table, plain_name, require_size
from crossgap.calibrate.logs.units import FACTORS
from crossgap.errors import CrossgapError, unknown_name
from crossgap.runtime.log import column_names

WORLD = "world.toml"
_TEXT = (".csv", ".tsv", ".txt", ".log")
_BAGS = (".bag", ".mcap", ".db3")
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 200
_ANY_TIME = set(FACTORS["s"])


def log_paths(given: Iterable[str | Path]) -> list[Path]:
    """The logs that `given` names, with each folder that is not a bag replaced by its logs."""
    paths: list[Path] = []
    for path in map(Path, given):
        if not path.exists():
            raise CrossgapError(f"there is no log {path}")
        if path.is_dir() and not _is_bag(path):
            suffixes = (".csv", ".tsv", ".parquet", ".npz")
            found = sorted(p for p in path.iterdir() if p.suffix.lower() in suffixes or _is_bag(p))
            if not found:
                raise CrossgapError(f"{path} holds no CSV, TSV, Parquet, NPZ or bag files")
            paths += [log for log in found if not log.name.startswith(".")]
        elif path.name != WORLD:  # `record` leaves it beside its logs
            paths.append(path)
    return list({path.resolve(): path for path in paths}.values())


def read_table(path: Path, time_names: Sequence[str]) -> Table:
    """Any log. In a text file, the header is the first row that has one of `time_names`."""
    files = list(path.iterdir()) if path.is_dir() else [path]
    suffix = path.suffix.lower()
    if _is_bag(path):  # may be far larger than the joint states in it
        from crossgap.calibrate.logs.bags import read_bag

        table = read_bag(path)
    else:
        require_size(path, sum(file.stat().st_size for file in files), MOST_BYTES, "bytes")
        readers = {".parquet": _read_parquet, ".npz": _read_npz}
        if suffix not in (*_TEXT, *readers):
            raise CrossgapError(f"{path}: a log must be CSV, TSV, Parquet, NPZ or a ROS bag")
        table = readers[suffix](path) if suffix in readers else _read_text(path, time_names)
    require_size(path, len(table.rows), MOST_ROWS, "rows")
    return table


def _is_bag(path: Path) -> bool:
    return path.suffix.lower() in _BAGS or (path / "metadata.yaml").is_file()


def _read_text(path: Path, time_names: Sequence[str]) -> Table:
    try:
        text = path.read_text(encoding="utf-8-sig").rstrip("\n")
    except UnicodeDecodeError as error:
        raise CrossgapError(f"{path} is not text in UTF-8; save it so ({error})") from None
    lines = text.split("\n", _MOST_TITLE_ROWS)
    header, separator, headings = _header(path, lines[:_MOST_TITLE_ROWS], time_names)
    units = _cells(lines[header + 1], separator) if len(lines) > header + 1 else []
    if len(units) == len(headings) and (stated := _with_units(headings, units)):
        headings, header = stated, header + 1
    # One spare column catches rows with too many cells.
    spare = len(headings)
    numbered = separator.join(map(str, range(spare + 1)))
    try:
        frame = pl.read_csv(
            "\n".join([numbered, *lines[header + 1 :]]).encode(),
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError as error:
        raise CrossgapError(f"{path} is not a table: {str(error).splitlines()[0]}") from None
    filled = pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False))
    comment = pl.nth(0).str.starts_with("#").fill_null(False)
    kept = frame.select(filled & ~comment).to_series()
    frame, rows = frame.filter(kept), header + 2 + kept.arg_true().to_numpy().astype(int)
    if (extra := frame[:, spare].str.contains(r"\S")).any():
        raise CrossgapError(
            f"{path}, row {rows[extra.arg_true()[0]]}: it has more cells than the header's "
            f"{spare}; is a comma used both for decimals and between cells?"
        )
    table = Table(path, headings, frame.get_columns()[:spare], rows, separator == ";")
    last = _cells(text[text.rfind("\n") + 1 :], separator)
    if len(rows) and any(last) and not last[0].startswith("#") and any(headings[len(last) :]):
        cause = f"the file is truncated: its last row has {len(last)} of {spare} cells"
        raise table.fault(len(last), -1, f"{cause}; delete that row if the rest is sound")
    return table


def _header(path: Path, lines: list[str], time_names: Sequence[str]) -> tuple[int, str, list[str]]:
    """The index of the header's line, the separator and the headings."""
    wanted = {plain_name(name) for name in time_names}
    widest: list[str] = []
    for index, line in enumerate(lines):
        if line.startswith("# "):  # as numpy.savetxt writes a header
            line = line[2:]
        splits = {separator: _cells(line, separator) for separator in _SEPARATORS}
        separator = max(splits, key=lambda mark: len(splits[mark]))
        cells = [cell.strip() for cell in splits[separator]]
        if sum(map(bool, cells)) > 1 and wanted & set(map(plain_name, cells)):
            following = next((row for row in lines[index + 1 :] if row.strip()), "0")
            if any(mark.isdigit() for mark in following) or len(cells) > 2:
                return index, separator, cells
        widest = max(widest, cells, key=lambda row: sum(map(bool, row)))
    if not any(widest):
        raise CrossgapError(f"{path} is empty")
    error = unknown_name("column", time_names[0], [cell[:40] for cell in widest])
    raise CrossgapError(f"{path}: {error}, and map it under [columns] in calibrate.toml")


def _with_units(headings: list[str], row: list[str]) -> list[str] | None:
    """The headings with their units, if the row below them is one of units."""
    units = [cell.strip(" ()[]-") for cell in row]
    if any(unit[:1].isdigit() for unit in units) or (any(units) and not _ANY_TIME & set(units)):
        return None
    return [
        f"{name} ({unit})" if unit else name for name, unit in zip(headings, units, strict=True)
    ]


def _cells(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _read_parquet(path: Path) -> Table:
    try:
        scan = pl.scan_parquet(path, glob=False)
        require_size(path, scan.select(pl.len()).collect().item(), MOST_ROWS, "rows")
        frame = scan.collect()
    except pl.exceptions.PolarsError as error:
        raise _unreadable(path, "Parquet", error) from None
    return Table(path, frame.columns, frame.get_columns(), np.arange(1, len(frame) + 1))


def _read_npz(path: Path) -> Table:
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
        require_size(path, unpacked, MOST_BYTES, "bytes")
        with np.load(path, allow_pickle=False) as arrays:
            stored = {name: np.asarray(arrays[name]) for name in arrays.files}
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise _unreadable(path, "NPZ", error) from None
    columns = {}
    for name, array in stored.items():
        if array.dtype.kind in "biuf" and array.ndim <= 2 and array.size:
            array = array.reshape(len(array) if array.ndim else 1, -1).astype(float)
            for index, heading in enumerate(column_names(name, array.shape[1])):
                columns[heading] = columns[f"{name}.{index}"] = pl.Series(array[:, index])
    longest = max(map(len, columns.values()), default=0)
    return Table(path, list(columns), list(columns.values()), np.arange(1, longest + 1))


def _unreadable(path: Path, kind: str, error: Exception) -> CrossgapError:
    return CrossgapError(f"{path} is truncated, or is not {kind}: {str(error).splitlines()[0]}")
