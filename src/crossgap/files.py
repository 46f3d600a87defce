"""Files and folders that are written whole or not at all."""

import os
from collections.abc import Callable
from pathlib import Path

from crossgap.errors import CrossgapError

PARTIAL = ".partial"


def write_whole(path: Path, write: Callable[[Path], object]) -> None:
    """Have `write` fill a temporary file, then put that in place of `path` in one step."""
    partial = path.with_name(path.name + PARTIAL)
    try:
        partial.touch()
        mode = partial.stat().st_mode
        write(partial)
        partial.chmod(mode)  # safetensors makes its files private
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise CrossgapError(f"cannot write {path}: {error.strerror or error}") from None
    finally:
        if partial.is_file():
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text."""
    write_whole(path, lambda partial: partial.write_text(text, encoding="utf-8"))


def require_new_folder(path: Path) -> None:
    """Refuse a path that holds anything."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise CrossgapError(f"{path} already exists and is not an empty folder; choose another")
