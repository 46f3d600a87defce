"""Figures of what a policy infers about the dynamics."""

import matplotlib
import numpy as np

from crossgap.arrays import Array
from crossgap.methods.evidence import Evidence
from crossgap.report.plots import STYLE, as_svg, panel_grid

_MOST_PANELS = 8


@matplotlib.rc_context(STYLE)
def estimates_or_embedding(evidence: Evidence) -> bytes:
    """A panel for each of the best explained parameters."""
    names = sorted(evidence.draws, key=lambda name: -evidence.explained.get(name, 0))[:_MOST_PANELS]
    figure, panels = panel_grid(len(names))
    for axes, name in zip(panels, names, strict=True):
        axes.set_title(name, fontsize="medium")
        truth = evidence.draws[name]
        if evidence.embedding is None:
            axes.plot([-1, 1], [-1, 1], color="lightgrey", zorder=0)
            axes.plot(truth, evidence.estimates[name], ".", markersize=3)
            axes.set(xlabel="truth (its range is ±1)", ylabel="estimate")
        else:
            across, up = principal_plane(evidence.embedding).T
            points = axes.scatter(across, up, c=truth, s=8)
            axes.set(xlabel="first principal component", ylabel="second")
            figure.colorbar(points, ticks=[truth.min(), truth.max()]).set_ticklabels(
                ["low", "high"]
            )
    return as_svg(figure)


def principal_plane(points: Array) -> Array:
    """(n, 2): (n, size) points along their two directions of most spread."""
    centred = np.pad(points - points.mean(axis=0), [(0, 0), (0, 1)])  # so that there are two
    return centred @ np.linalg.svd(centred, full_matrices=False)[2][:2].T
