"""Opening an exported file, and the checksum that tells a damaged one."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError
from crossgap.runtime.metadata import FORMAT_VERSION, Metadata

METADATA_KEY, CHECKSUM_KEY = "crossgap", "crossgap_checksum"
UNSEALED = "crossgap-sha256:" + "0" * 64
"""The checksum is that of the file while it holds this in the checksum's place."""

_CHECKSUM = re.compile(rb"crossgap-sha256:[0-9a-f]{64}")
_LARGEST_FILE = 2**31  # ONNX's own limit


def import_onnx_runtime() -> Any:
    """The module, without the telemetry that it would send by default."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError:
        raise CrossgapError("running a policy needs: pip install onnxruntime") from None
    return onnxruntime


def sealed(data: bytes) -> bytes:
    """A file's contents with their checksum filled in."""
    digest = hashlib.sha256(_CHECKSUM.sub(UNSEALED.encode(), data)).hexdigest()
    return _CHECKSUM.sub(f"crossgap-sha256:{digest}".encode(), data)


def read_file(path: Path) -> bytes:
    """The contents of what should be an ONNX file."""
    if not path.is_file():
        hint = "; make one from a run with crossgap export" if path.is_dir() else ""
        raise CrossgapError(f"there is no policy file {path}{hint}")
    if path.stat().st_size > _LARGEST_FILE:
        raise CrossgapError(f"{path} is larger than an ONNX file can be")
    return path.read_bytes()


def open_session(data: bytes, name: str) -> tuple[Any, Metadata]:
    """An ONNX Runtime session on one thread, and the metadata. `name` is for messages."""
    if sealed(data) != data:
        raise CrossgapError(f"{name} is damaged or was changed: its checksum does not match")
    runtime = import_onnx_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = runtime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no other base
        cause = " ".join(str(error).rpartition(" : ")[2].split())[:200]
        raise CrossgapError(f"{name} is damaged, or is not ONNX: {cause}") from None
    entries = session.get_modelmeta().custom_metadata_map
    if METADATA_KEY not in entries or not _CHECKSUM.search(data):
        raise CrossgapError(f"{name} is ONNX, but crossgap export did not write it as it is")
    described = json.loads(entries[METADATA_KEY])
    if described["format_version"] > FORMAT_VERSION:
        raise CrossgapError(
            f"{name} has policy format {described['format_version']}, and this crossgap reads up "
            f"to {FORMAT_VERSION}: upgrade crossgap"
        )
    return session, Metadata.from_dict(described)
