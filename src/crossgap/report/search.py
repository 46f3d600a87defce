"""Figures of what searching a latent gains."""

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from crossgap.methods.evidence import SearchEvidence
from crossgap.report.plots import STYLE, as_svg, widest_axes
from crossgap.runs.run import Run


@matplotlib.rc_context(STYLE)
def search_panels(search: SearchEvidence, run: Run) -> bytes:
    """Return against trials, paths before and after, and the selection index against the result."""
    figure, selection = Figure((10, 3.2)), run.selection
    panels = iter(figure.subplots(1, 2 + bool(selection)))
    _returns(next(panels), search)
    _paths(next(panels), search, run.task.traced)
    if selection:
        axes, indices = next(panels), [rating.index for rating in selection.candidates]
        axes.plot(indices, search.adapted_returns, "o")
        for number, point in enumerate(zip(indices, search.adapted_returns, strict=True)):
            axes.annotate(str(number), point, (4, 2), textcoords="offset points")
        axes.set(title="Candidates", xlabel="selection index", ylabel="adapted return")
    return as_svg(figure)


def _returns(axes: Axes, search: SearchEvidence) -> None:
    trials = np.arange(1, len(search.returns) + 1)
    axes.plot(trials, search.returns.mean(axis=1), ".", label="this rollout")
    axes.plot(trials, np.maximum.accumulate(search.returns).mean(axis=1), label="best so far")
    title = "Mean return" if search.returns.shape[1] > 1 else "Return"
    axes.set(title=title, xlabel="rollouts on the target")
    axes.legend()


def _paths(axes: Axes, search: SearchEvidence, traced: str | None) -> None:
    if traced is None:
        axes.set_visible(False)
        return
    across, up = widest_axes([path for paths in search.paths.values() for path in paths])
    for (label, paths), style in zip(search.paths.items(), (":", "-"), strict=True):
        axes.plot([], [], f"k{style}", label=label)
        for index, path in enumerate(paths):
            axes.plot(path[:, across], path[:, up], f"C{index}{style}", linewidth=1)
    for index, goal in enumerate(search.goals):
        axes.plot(goal[across], goal[up], f"C{index}x")
    title = f"Path of {traced}{' (× goal)' if len(search.goals) else ''}"
    axes.set(title=title, xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[up]} (m)")
    axes.set_aspect("equal", "datalim")
    axes.legend()
