"""The figure of a sweep."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from crossgap.errors import CrossgapError
from crossgap.evaluate.sweep import Axis, Sweep
from crossgap.files import write_whole
from crossgap.report.plots import STYLE

FORMATS = ("png", "svg", "pdf")
_MODES = {"set": "", "scale": " (× the model's)", "add": " (added to the model's)"}


def figure_format(path: Path) -> str:
    """The format that a file's name asks for."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise CrossgapError(f"the plot's file name must end in .png, .svg or .pdf: {path}")
    return kind


@matplotlib.rc_context(STYLE)
def write_sweep(sweep: Sweep, path: Path) -> None:
    """Plot success against the parameters, with the training range marked."""
    figure, success = Figure((5.5, 4), dpi=150), np.array(sweep.success)
    axes, (first, *others) = figure.subplots(), sweep.axes
    low, high = first.trained
    if others:
        mesh = axes.pcolormesh(first.values, others[0].values, success.T, vmin=0, vmax=1)
        figure.colorbar(mesh, label="simulated success")
        bottom, top = others[0].trained
        mark = Rectangle((low, bottom), high - low, top - bottom, fill=False, color="red", lw=2)
        axes.add_patch(mark)
        axes.plot([low, high], [bottom, top], "r.")  # shows a range that is one point
        axes.set_ylabel(_label(others[0]))
    else:
        mark = axes.axvspan(low, high, facecolor="0.9", edgecolor="0.6")
        axes.plot(first.values, success[:, 0], "o-")
        axes.set(ylabel="simulated success", ylim=(-0.03, 1.03))
    axes.set_xlabel(_label(first))
    figure.legend([mark], ["training range"], loc="outside upper left")
    write_whole(path, lambda partial: figure.savefig(partial, format=figure_format(path)))


def _label(axis: Axis) -> str:
    return axis.parameter + _MODES[axis.mode]
