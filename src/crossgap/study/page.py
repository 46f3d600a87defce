"""A study's report: one HTML page that needs no other file."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from crossgap.evaluate.summary import Summary, mean_summary
from crossgap.files import write_text
from crossgap.report.html import render, svg_url
from crossgap.study.cells import Cell
from crossgap.study.plots import path_plots, ranking_plot
from crossgap.study.ranking import CellResult
from crossgap.study.results import OWN_REGIME, Results

_MOST_PATH_PANELS = 16


def write_page(results: Results, cells: Sequence[Cell], path: Path) -> None:
    """The rankings first, then each task's tables and trajectories."""
    tasks: dict[str, dict[str, list[tuple[Cell, CellResult]]]] = {}
    for cell, result in zip(cells, results.cells, strict=True):
        if not result.failure:
            name = f"{result.method} under {result.regime}"
            tasks.setdefault(result.task, {}).setdefault(name, []).append((cell, result))
    page = render(
        "study",
        "study.html",
        results=results,
        plots=[r.entries and svg_url(ranking_plot(r)) for r in results.rankings],
        tasks={task: _task_section(policies) for task, policies in tasks.items()},
    )
    write_text(path, page)


def _task_section(policies: dict[str, list[tuple[Cell, CellResult]]]) -> dict[str, Any]:
    own, worlds = {}, {}
    paths: dict[str, Any] = {}
    for name, seeds in policies.items():
        evaluations = [result.own for _, result in seeds if result.own]
        own[name] = _means(evaluation.goals for evaluation in evaluations)
        worlds[name] = _means(result.worlds for _, result in seeds)
        if len(paths) < _MOST_PATH_PANELS:
            job = seeds[0][0].job
            places = {OWN_REGIME: job.tests[0], list(worlds[name])[-1]: job.tests[-1]}
            paths[name] = {
                place: [np.array(path) for path in test.read(job.folder).paths]
                for place, test in places.items()
            }
    return {"own": own, "worlds": worlds, "paths": svg_url(path_plots(paths))}


def _means(seeds: Iterable[dict[str, Any]]) -> dict[str, Summary]:
    """For each goal or world, the mean over seeds."""
    tables = list(seeds)
    return {key: mean_summary([table[key] for table in tables]) for key in tables[0]}
