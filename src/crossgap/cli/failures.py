"""Telling users' mistakes from crossgap's own faults."""

import os
import sysconfig
import traceback
from pathlib import Path

_LIBRARIES = (
    Path(__file__).parents[1],
    *(Path(sysconfig.get_path(kind)) for kind in ("stdlib", "purelib", "platlib", "scripts")),
)


def explain(error: Exception) -> str | None:
    """A one-line cause, or None where the traceback is wanted: a bug, or CROSSGAP_TRACEBACK=1."""
    from crossgap.errors import CrossgapError

    if os.environ.get("CROSSGAP_TRACEBACK"):
        return None
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {error.msg}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)[1:] if _is_users(frame)]
    where = f"{frames[-1].filename}, line {frames[-1].lineno}: " if frames else ""
    if isinstance(error, CrossgapError):
        return f"{where}{error}"
    if frames:
        return f"{where}{type(error).__name__}: {error} (CROSSGAP_TRACEBACK=1 shows the traceback)"
    if isinstance(error, OSError):
        return ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return "out of memory" if isinstance(error, MemoryError) else None


def _is_users(frame: traceback.FrameSummary) -> bool:
    path = Path(frame.filename)
    return path.is_file() and not any(path.is_relative_to(root) for root in _LIBRARIES)
