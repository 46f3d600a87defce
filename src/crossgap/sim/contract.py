"""Checks that a task's methods return what the simulator needs."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.sim.ranges import Range
from crossgap.sim.task import Score, Task


def checked(task: Task, what: str, value: Any, *shape: int | None) -> Array:
    """`value` as an array of `shape`, where None stands for any positive length."""
    try:
        array = np.asarray(value)
    except ValueError:
        array = np.empty(0, object)
    if array.dtype.kind not in "biuf":
        raise CrossgapError(f"{type(task).__name__}.{what} must be an array of numbers")
    if array.shape != shape and not (
        array.ndim == len(shape)
        and all(n == wanted or (n and wanted is None) for n, wanted in zip(array.shape, shape))  # noqa: B905
    ):
        wanted = str(tuple(n or "size" for n in shape)).replace("'", "")
        raise CrossgapError(
            f"{type(task).__name__}.{what} has shape {array.shape}, but must have shape {wanted}: "
            f"one row for each of the {shape[0]} simulations"
        )
    return array


def measurement_sizes(task: Task, readings: Any, count: int) -> dict[str, int]:
    """The number of columns of each measurement."""
    if not isinstance(readings, Mapping) or not readings:
        raise CrossgapError(f"{type(task).__name__}.measure() must return a dict of named arrays")
    return {
        name: checked(task, f"measure()[{name!r}]", value, count, None).shape[1]
        for name, value in readings.items()
    }


def complete_score(task: Task, score: Any, count: int) -> list[Array]:
    """The entries of a `Score` in order, each (count,), with defaults filled in."""
    if not isinstance(score, Score):
        raise CrossgapError(f"{type(task).__name__}.score() must return a crossgap.Score")
    reward = checked(task, "score().reward", score.reward, count).astype(float)
    cost = -reward if score.cost is None else checked(task, "score().cost", score.cost, count)

    def flags(name: str) -> Array:
        value = getattr(score, name)
        if isinstance(value, bool):
            return np.full(count, value)
        return checked(task, f"score().{name}", value, count).astype(bool)

    return [reward, flags("success"), cost.astype(float), *map(flags, Score._fields[3:])]


def declared_ranges(task: Task, suggested: dict[str, Range]) -> dict[str, Range]:
    """What the task's built-in regimes vary."""
    ranges = task.ranges(suggested)
    if not (isinstance(ranges, dict) and all(isinstance(r, Range) for r in ranges.values())):
        raise CrossgapError(
            f"{type(task).__name__}.ranges() must return a dict from patterns to ranges, such as "
            "crossgap.uniform(low, high)"
        )
    return ranges


def command_limits(task: Task, model: Any) -> tuple[Array, Array]:
    """The task's lowest and highest commands, each (size,)."""
    low, high = (np.atleast_1d(np.array(limit, float)) for limit in task.command_limits(model))
    if (
        low.ndim != 1
        or low.shape != high.shape
        or not np.all((low < high) & np.isfinite(high - low))
    ):
        raise CrossgapError(
            f"{type(task).__name__}.command_limits() must return two equally long lists of "
            "finite numbers, the lower limits first"
        )
    return low, high
