"""Reading the TOML files that users write."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError

_LARGEST_FILE = 1_000_000


def read_toml(path: Path, kind: str) -> dict[str, Any]:
    """The contents of a file; `kind`, such as "regime", is for messages."""
    if not path.is_file():
        raise CrossgapError(f"there is no {kind} file {path}")
    if path.stat().st_size > _LARGEST_FILE:
        raise CrossgapError(f"{path}: a {kind} file may be at most {_LARGEST_FILE:,} bytes")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise CrossgapError(f"{path} is not valid TOML in UTF-8: {error}") from None


def dotted(
    tables: dict[str, Any], is_entry: Callable[[dict[str, Any]], bool] = lambda table: False
) -> dict[str, Any]:
    """Entries by dotted name, whether the file quotes names or lets TOML nest them.

    `is_entry` tells a table that is a value from one that only continues a name.
    """
    entries = {}
    pending = list(reversed(tables.items()))
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict) and value and not is_entry(value):
            pending += [(f"{name}.{key}", inner) for key, inner in reversed(value.items())]
        else:
            entries[name] = value
    return entries


def holds_values(table: dict[str, Any]) -> bool:
    """Whether a table holds anything but further tables."""
    return not all(isinstance(value, dict) for value in table.values())
