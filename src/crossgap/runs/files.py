"""Files that are written whole or not at all, and checked when read."""

import json
import os
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from crossgap.arrays import Array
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
    except (OSError, SafetensorError) as error:
        raise CrossgapError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None
    finally:
        if partial.is_file():
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text."""
    write_whole(path, lambda partial: partial.write_text(text, encoding="utf-8"))


def write_arrays(path: Path, arrays: Mapping[str, Array], notes: Mapping[str, Any]) -> None:
    """Write a safetensors file with JSON `notes` and a checksum."""
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(notes)
    header = {"crossgap": json.dumps({"notes": text, "crc32": _checksum(packed, text)})}
    write_whole(path, lambda partial: save_file(packed, partial, header))


def read_arrays(path: Path) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and notes that `write_arrays` wrote."""
    try:
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            header = json.loads(file.metadata()["crossgap"])
        if header["crc32"] != _checksum(arrays, header["notes"]):
            raise damaged(path, "its checksum does not match")
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, error) from None
    return arrays, json.loads(header["notes"])


def damaged(path: Path, cause: object) -> CrossgapError:
    """The error for a run's file that cannot be used."""
    return CrossgapError(f"{path} is damaged: {cause}")


def _checksum(arrays: Mapping[str, Array], notes: str) -> int:
    checksum = zlib.crc32(notes.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return checksum
