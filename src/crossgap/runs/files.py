"""A run's arrays, in files that are checked when read."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.files import write_whole


def write_arrays(path: Path, arrays: Mapping[str, Array], notes: Mapping[str, Any]) -> None:
    """Write a safetensors file with JSON `notes` and a checksum."""
    packed = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    text = json.dumps(notes)
    header = {"crossgap": json.dumps({"notes": text, "crc32": _checksum(packed, text)})}
    try:
        write_whole(path, lambda partial: save_file(packed, partial, header))
    except SafetensorError as error:
        raise CrossgapError(f"cannot write {path}: {error}") from None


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
