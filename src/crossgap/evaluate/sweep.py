"""Success against one or two parameters."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from pydantic import BaseModel

from crossgap.errors import CrossgapError, validated
from crossgap.evaluate.worlds.world import overridden, reference_simulator
from crossgap.sim.parameters import TINY
from crossgap.sim.ranges import Range
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Task

_POINTS = {1: 9, 2: 5}


class Axis(BaseModel):
    """One swept parameter, or all that a pattern names.

    Attributes:
        parameter: its name or pattern.
        mode: whether values replace the model's, multiply it or are added to it.
        values: those tried.
        trained: the lowest and highest value in training.
    """

    parameter: str
    mode: str
    values: list[float]
    trained: tuple[float, float]


class Sweep(BaseModel):
    """`success` has one list for each value of the first axis, over the second if there is one."""

    axes: list[Axis]
    success: list[list[float]]

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header, and a row of text for each value of the first axis."""
        first, *others = self.axes
        columns = [f"{axis.parameter} {x:.3g}" for axis in others for x in axis.values]
        rows = zip(first.values, self.success, strict=True)
        cells = [[f"{x:.3g}", *(f"{rate:.2f}" for rate in rates)] for x, rates in rows]
        return [first.parameter, *(columns or ["Success"])], cells


def sweep(
    task: Task,
    training: Regime,
    regime: Regime,
    parameters: Sequence[str],
    success_under: Callable[[Regime], float],
) -> Sweep:
    """Fix the parameters at each point of a grid, and leave the rest of `regime` as it is.

    Args:
        task: the policy's.
        training: the training regime, whose ranges the grid goes beyond.
        regime: where to judge.
        parameters: one or two, each `NAME` or `NAME=LOW:HIGH`.
        success_under: evaluates the policy.
    """
    if len(parameters) not in _POINTS:
        raise CrossgapError(f"sweep one or two parameters, not {len(parameters)}")
    trained = Simulator(task, training)
    axes = [_axis(trained, text, _POINTS[len(parameters)]) for text in parameters]
    if len({axis.parameter for axis in axes}) < len(axes):
        raise CrossgapError(f"{axes[0].parameter} is swept twice")

    def at(point: Sequence[float]) -> Regime:
        fixed = {
            axis.parameter: validated(Range, {"values": [x], "mode": axis.mode}, axis.parameter)
            for axis, x in zip(axes, point, strict=True)
        }
        return overridden(regime, fixed)

    grid = list(itertools.product(*(axis.values for axis in axes)))
    for corner in (grid[0], grid[-1]):  # an impossible value fails before any work
        reference_simulator(task, at(corner))
    success = np.reshape([success_under(at(point)) for point in grid], (len(axes[0].values), -1))
    return Sweep(axes=axes, success=success.tolist())


def _axis(training: Simulator, text: str, points: int) -> Axis:
    pattern, _, span = (part.strip() for part in text.partition("="))
    table, ranges = training.parameters, training.regime.parameters
    if f"task.{pattern}" in table.names:
        pattern = f"task.{pattern}"
    name, nominal = table.named(pattern)[0], table.nominal[table.columns(pattern)]
    drawn = ranges.get(table.owners(ranges).get(name, ""))
    mode = drawn.mode if drawn else "scale" if np.ptp(nominal) else "set"
    usual = {"set": nominal[0], "scale": 1.0, "add": 0.0}[mode]
    low, high = trained = drawn.ends if drawn else (usual, usual)
    if span:
        try:
            low, high = sorted(map(float, span.split(":")))
        except ValueError:
            raise CrossgapError(f"{text!r} is not NAME=LOW:HIGH") from None
    elif margin := (high - low) / 2 or abs(usual) / 2:
        floor, ceiling = table.limits(name) if mode == "set" else (-np.inf, np.inf)
        if floor == TINY or mode == "scale" or (floor == -np.inf and mode == "set" and low > 0):
            floor = low / 2
        low, high = max(low - margin, floor), min(high + margin, ceiling)
    else:
        raise CrossgapError(f"{pattern} is 0 in training, so give its range as {pattern}=LOW:HIGH")
    values = np.linspace(low, high, points).tolist()
    return Axis(parameter=pattern, mode=mode, values=values, trained=trained)
