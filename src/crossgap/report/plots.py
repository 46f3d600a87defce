"""The report's figures, as SVG."""

import io
import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crossgap.arrays import Array
from crossgap.evaluate.metrics import held_costs
from crossgap.learn.progress import Metrics
from crossgap.report.motion import Clip, Motion
from crossgap.sim.names import object_id, object_names

_TRIALS_DRAWN = 5
_COLUMNS = 4
STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # users' names stay text
    "figure.constrained_layout.use": True,
}


@matplotlib.rc_context(STYLE)
def learning_curves(history: Sequence[Metrics]) -> bytes:
    """Success, return and final cost against steps, with the selected checkpoint marked."""
    figure = Figure((10, 2.8))
    success, returns, cost = panels = figure.subplots(1, 3)
    steps = np.array([metrics.steps for metrics in history]) / 1000

    def draw(axes: Axes, key: str, label: str) -> None:
        values = np.array([getattr(metrics, key) for metrics in history], float)
        axes.plot(steps, values, ".-", label=label)

    draw(success, "validation_success", "validation")
    draw(returns, "validation_return", "validation")
    draw(returns, "training_return", "exploring")
    draw(cost, "validation_cost", "validation")
    selected = max(metrics.steps for metrics in history if metrics.selected) / 1000
    for axes, title in zip(panels, ("Success rate", "Return", "Final cost"), strict=True):
        axes.axvline(selected, color="grey", linestyle=":", label="selected")
        axes.set(title=title, xlabel="thousand control steps")
    stages = {metrics.stage: metrics.steps / 1000 for metrics in history}
    if len(stages) > 1:
        for name, end in stages.items():
            success.axvline(end, color="lightgrey", linewidth=0.8, zorder=0)
            success.text(end, 0.02, name, rotation=90, ha="right", va="bottom", color="grey")
    success.set_ylim(-0.03, 1.03)
    returns.legend()
    return as_svg(figure)


@matplotlib.rc_context(STYLE)
def trajectories(motion: Motion) -> bytes:
    """The traced point's path in five trials for each goal, and all trials' costs over time."""
    trials, task = motion.trials, motion.trials.simulator.task
    drawn = range(min(_TRIALS_DRAWN, trials.per_goal))
    clips = [[motion.clip(goal, trial) for trial in drawn] for goal in range(len(task.goals))]
    name, paths, goals = _paths(clips, task.traced)
    across, up = widest_axes([path for group in paths for path in group])
    figure = Figure((10, 4))
    plane, cost = figure.subplots(1, 2)
    for index, goal in enumerate(task.goals):
        colour = f"C{index}"
        for path in paths[index]:
            plane.plot(path[:, across], path[:, up], color=colour, linewidth=0.9, alpha=0.8)
            plane.plot(path[0, across], path[0, up], "ko", markersize=4)
            plane.plot(path[-1, across], path[-1, up], ".", color=colour)
        for point in goals[index]:
            plane.plot(point[across], point[up], "kx")
        rows = trials.of_goal(index)
        costs = held_costs(trials.episodes)[:, rows]
        low, median, high = np.quantile(costs, [0.1, 0.5, 0.9], axis=1)
        seconds = task.control_period * np.arange(1, len(costs) + 1)
        cost.fill_between(seconds, low, high, color=colour, alpha=0.2, linewidth=0)
        cost.plot(seconds, median, color=colour, label=f" {goal}")
    key = "● start, × goal" if goals[0] else "● start"
    plane.set(
        title=f"Path of {name} ({key})", xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[up]} (m)"
    )
    plane.set_aspect("equal", "datalim")
    cost.set(title="Cost: median, and 10th to 90th percentile", xlabel="time (s)")
    cost.legend(title="goal")
    return as_svg(figure)


def panel_grid(count: int) -> tuple[Figure, list[Axes]]:
    """A page-wide figure with `count` small panels."""
    rows = math.ceil(count / _COLUMNS)
    figure = Figure((10, 2.4 * rows))
    return figure, [figure.add_subplot(rows, _COLUMNS, index + 1) for index in range(count)]


def widest_axes(paths: Sequence[Array]) -> list[int]:
    """The two of x, y and z along which some (steps, 3) paths spread the most."""
    return sorted(np.argsort(np.ptp(np.concatenate(paths), axis=0))[1:].tolist())


def _paths(
    clips: list[list[Clip]], traced: str | None
) -> tuple[str, list[list[Array]], list[list[Array]]]:
    """The traced point's name, its (steps, 3) paths, and where a site named "goal" ended up."""
    model = clips[0][0].model
    sites = object_names(model, "site")
    points = [[_points(clip) for clip in group] for group in clips]
    if traced is None:
        travel = np.linalg.norm(np.diff(points[0][0], axis=0), axis=-1).sum(axis=0)
        of_sites = travel[: len(sites)]
        index = int((of_sites if of_sites.any() else travel).argmax())
    else:
        index = object_id(model, "site", traced)
    paths = [[path[:, index] for path in group] for group in points]
    goals = [
        [path[-1, sites.index("goal")] for path in group if "goal" in sites] for group in points
    ]
    return [*sites, *object_names(model, "body")][index], paths, goals


def _points(clip: Clip) -> Array:
    """(steps, sites + bodies, 3)."""
    return np.array([np.vstack([d.site_xpos, d.xipos]) for d in clip.frames(1 / clip.period)])


def as_svg(figure: Figure) -> bytes:
    """The same bytes on every day."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()
