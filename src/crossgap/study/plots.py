"""A study's figures, as SVG."""

from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from crossgap.arrays import Array
from crossgap.report.plots import STYLE, as_svg, panel_grid, widest_axes
from crossgap.study.ranking import Ranking


@matplotlib.rc_context(STYLE)
def ranking_plot(ranking: Ranking) -> bytes:
    """Success on the target worlds with its interval, each seed, and success in simulation."""
    entries = ranking.entries[::-1]
    figure = Figure((10, 1.1 + 0.28 * len(entries)))
    axes, rows = figure.subplots(), range(len(entries))
    for row, entry in enumerate(entries):
        seeds = list(entry.by_seed.values())
        axes.plot(seeds, [row] * len(seeds), "k|", label=None if row else "each seed")
        if entry.interval:
            axes.plot(np.clip(entry.interval, 0, 1), [row, row], "C0", linewidth=5, alpha=0.3)
    axes.plot([e.success for e in entries], rows, "C0o", label="target worlds, with 95% interval")
    own = [entry.success + entry.drop for entry in entries]
    axes.plot(own, rows, "C1o", fillstyle="none", label="own regime")
    axes.set_yticks(rows, [str(entry) for entry in entries])
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.6, len(entries) - 0.4), xlabel="simulated success")
    figure.legend(loc="outside upper right", ncols=3)
    return as_svg(figure)


@matplotlib.rc_context(STYLE)
def path_plots(paths: Mapping[str, Mapping[str, Sequence[Array]]]) -> bytes:
    """A panel for each policy, with its (steps, 3) paths in each of some places."""
    every = [path for places in paths.values() for group in places.values() for path in group]
    across, up = widest_axes(every)
    figure, panels = panel_grid(len(paths))
    for axes, (title, places) in zip(panels, paths.items(), strict=True):
        for colour, (place, group) in enumerate(places.items()):
            axes.plot([], [], f"C{colour}", label=f" {place}")
            for path in group:
                axes.plot(path[:, across], path[:, up], f"C{colour}", linewidth=0.7)
                axes.plot(path[-1, across], path[-1, up], f"C{colour}.", markersize=4)
        axes.set_title(title, fontsize="medium")
        axes.set(xlabel=f"{'xyz'[across]} (m)", ylabel=f"{'xyz'[up]} (m)")
        axes.set_aspect("equal", "datalim")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return as_svg(figure)
