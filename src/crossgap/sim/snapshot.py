"""Saving and restoring the arrays and random generators that objects hold."""

import json
from collections.abc import Mapping

import numpy as np

from crossgap.arrays import Array

Snapshot = dict[str, Array]


def capture(parts: Mapping[str, object]) -> Snapshot:
    """Every writable array, number and generator that is an attribute of one of the named parts.

    Arrays are not copied: write the snapshot out before the parts change.
    """
    snapshot = {}
    for prefix, part in parts.items():
        for name, value in vars(part).items():
            if isinstance(value, np.random.Generator):
                state = json.dumps(value.bit_generator.state).encode()
                snapshot[f"{prefix}.{name}"] = np.frombuffer(state, np.uint8)
            elif isinstance(value, np.ndarray):
                if value.flags.writeable and value.dtype.kind in "biuf":
                    snapshot[f"{prefix}.{name}"] = value
            elif isinstance(value, int | float | np.number):
                snapshot[f"{prefix}.{name}"] = np.array(value)
    return snapshot


def restore(parts: Mapping[str, object], snapshot: Mapping[str, Array]) -> None:
    """Put a snapshot back, in place wherever shapes allow, so that views stay live."""
    for prefix, part in parts.items():
        for name, saved in section(snapshot, prefix).items():
            value = vars(part).get(name)
            if isinstance(value, np.random.Generator):
                value.bit_generator.state = json.loads(saved.tobytes())
            elif isinstance(value, np.ndarray) and value.shape == saved.shape:
                value[...] = saved
            else:
                setattr(part, name, saved.copy() if saved.ndim else saved.item())


def section(snapshot: Mapping[str, Array], prefix: str) -> Snapshot:
    """The entries under `prefix.`, without the prefix."""
    start = f"{prefix}."
    return {k.removeprefix(start): v for k, v in snapshot.items() if k.startswith(start)}


def prefixed(snapshot: Mapping[str, Array], prefix: str) -> Snapshot:
    """The inverse of `section`."""
    return {f"{prefix}.{key}": value for key, value in snapshot.items()}
