"""Refusing jobs that cannot fit in memory."""

import psutil

from crossgap.errors import CrossgapError


def require_memory(size: int, what: str) -> None:
    """Raise at once unless `size` bytes are available for `what`."""
    available = psutil.virtual_memory().available
    if size > available:
        raise CrossgapError(
            f"{what} would need {size / 1e9:,.1f} GB of memory; {available / 1e9:,.1f} GB is free"
        )
