"""Units that logs come in, and signs that a column is not in the unit that it claims."""

import math

import numpy as np

from crossgap.arrays import Array

_ANGLES = {"rad": 1.0, "deg": math.pi / 180, "°": math.pi / 180, "rev": 2 * math.pi}
_LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
FACTORS = {
    "s": {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9},
    "rad": _ANGLES,
    "m": _LENGTHS,
    "rad/s": {f"{unit}/s": size for unit, size in _ANGLES.items()} | {"rpm": 2 * math.pi / 60},
    "m/s": {f"{unit}/s": size for unit, size in _LENGTHS.items()},
    "force": {"nm": 1.0, "n·m": 1.0, "n.m": 1.0, "n*m": 1.0, "n m": 1.0, "n": 1.0, "mnm": 1e-3},
}
"""For each SI unit, what one of each other unit is worth, by lower-case name."""
ANY_UNIT = {unit: size for table in FACTORS.values() for unit, size in table.items()}

DEGREES_PER_RADIAN = 180 / math.pi
_FASTEST_JOINT = 40.0  # rad/s
_LIMIT_SLACK = 0.5  # rad


def epoch_factor(times: Array) -> float:
    """Seconds in a tick, if `times` count ms, µs or ns since 1970; otherwise 1."""
    first = np.nanmin(times)
    return next((1 / ticks for ticks in (1e3, 1e6, 1e9) if 9e8 < first / ticks < 5e9), 1.0)


def first_in_degrees(times: Array, angles: Array, limits: Array | None) -> int | None:
    """The index of the first of a hinge's `angles` that only makes sense in degrees."""
    if limits is not None:
        slack = max(_LIMIT_SLACK, np.ptp(limits) / 2)
        outside = (angles < limits[0] - slack) | (angles > limits[1] + slack)
        return int(outside.argmax()) if outside.any() else None
    turned = np.abs(angles) > 2 * math.pi + _LIMIT_SLACK
    speeds = np.diff(angles) / np.diff(times)
    # A wheel may turn fast and far, but it does not also keep swinging back.
    swings = np.abs(np.diff(angles)).sum() > 2 * np.ptp(angles)
    fast = np.quantile(np.abs(speeds), 0.95) > _FASTEST_JOINT
    far = np.ptp(angles) > 8 * math.pi
    return int(turned.argmax()) if turned.any() and swings and (fast or far) else None


def slope_ratio(times: Array, position: Array, velocity: Array) -> float:
    """How many times larger a velocity is than its position's slope; NaN if they are unrelated."""
    span = max(len(times) // 200, 1)
    travel = np.concatenate([[0], np.cumsum(np.diff(times) * (velocity[1:] + velocity[:-1]) / 2)])
    claimed, moved = (values[span:] - values[:-span] for values in (travel, position))
    overlap = claimed @ moved
    related = overlap**2 > 0.7 * (claimed @ claimed) * (moved @ moved)
    return float(overlap / (moved @ moved)) if related else math.nan
