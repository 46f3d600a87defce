"""A calibration's report: one HTML page that needs no other file."""

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from crossgap.arrays import Array
from crossgap.calibrate.results import Calibration
from crossgap.calibrate.scoring import Comparison
from crossgap.report.html import render, svg_url
from crossgap.report.plots import STYLE, as_svg

_MOST_SIGNALS = 6
_MOST_WINDOWS = 20
_MOST_POINTS = 50  # in a window
_ROW_HEIGHT = 1.7  # inches


def report_page(result: Calibration, comparison: Comparison) -> str:
    """The page's HTML."""
    overlays = svg_url(_overlays(result, comparison))
    return render("calibrate", "calibration.html", result=result, overlays=overlays)


@matplotlib.rc_context(STYLE | {"figure.constrained_layout.use": False})
def _overlays(result: Calibration, comparison: Comparison) -> bytes:
    """Held-out windows side by side, for the positions with the largest errors, as SVG."""
    problem, errors = comparison.problem, result.signals
    held = np.flatnonzero(problem.held)
    if len(held) > _MOST_WINDOWS:  # the start of each of a few held-out logs
        logs = np.unique(problem.windows.log[held])
        logs = logs[np.unique(np.linspace(0, len(logs) - 1, 4).astype(int))]
        each = _MOST_WINDOWS // len(logs)
        held = np.concatenate([held[problem.windows.log[held] == log][:each] for log in logs])
    windows = problem.windows[held]
    positions = [s for s in comparison.signals if s.kind == "pos" and s.name in errors]
    positions.sort(key=lambda signal: -(errors[signal.name].after or np.inf))
    cells = [
        (s.cells.start + index, f"{column} ({s.unit})")
        for s in positions or comparison.signals
        for index, column in enumerate(s.columns)
    ][:_MOST_SIGNALS]

    elapsed = np.array(
        [
            np.where(rows < 0, np.nan, problem.logs[log].time[rows] - problem.logs[log].time[first])
            for log, first, rows in zip(windows.log, windows.first, windows.rows, strict=True)
        ]
    )
    lengths = np.nanmax(elapsed, axis=1)
    begins = np.cumsum(lengths) - lengths
    stride = -(-elapsed.shape[1] // _MOST_POINTS)

    def line(starts: Array, values: Array) -> Array:
        """Windows end to end, with a break after each."""
        breaks = np.full(len(starts), np.nan)
        return np.column_stack([starts, values[:, stride - 1 :: stride], breaks]).ravel()

    times, height = line(begins, begins[:, None] + elapsed), 0.9 + _ROW_HEIGHT * len(cells)
    figure = Figure((10, height))
    margins = {"top": 1 - 0.5 / height, "bottom": 0.45 / height, "left": 0.08, "right": 0.99}
    panels = figure.subplots(len(cells), 2, sharex=True, squeeze=False, gridspec_kw=margins)
    for (cell, label), (overlay, residual) in zip(cells, panels, strict=True):
        logged = line(windows.start[:, cell], windows.targets[..., cell])
        overlay.plot(times, logged, color="0.72", linewidth=3.5, label="logged")
        for name, states, colour in (
            ("before", comparison.before, "C1"),
            ("after", comparison.after, "C0"),
        ):
            simulated = line(windows.start[:, cell], states[held][..., cell])
            simulated[np.isnan(logged)] = np.nan
            overlay.plot(times, simulated, color=colour, linewidth=1, label=name)
            residual.plot(times, simulated - logged, color=colour, linewidth=1)
        overlay.set_ylabel(label)
        for axes in (overlay, residual):
            axes.locator_params(nbins=4)
            for begin in begins[1:][np.diff(windows.log) != 0]:
                axes.axvline(begin, color="0.5", linewidth=0.6, linestyle=":")
    panels[0, 0].legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    panels[0, 1].set_title("simulated − logged", y=1.05, fontsize="medium")
    for axes in panels[-1]:
        axes.set_xlabel("held-out time (s)")
    return as_svg(figure)
