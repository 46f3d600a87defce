"""A study's results, and the files that hold them."""

import csv
import io
from pathlib import Path

from pydantic import BaseModel

from crossgap.deploy.results import Deployment
from crossgap.errors import CrossgapError
from crossgap.evaluate.evaluation import Evaluation
from crossgap.evaluate.summary import Summary
from crossgap.files import write_text
from crossgap.runs.run import Run
from crossgap.runtime.log import as_text
from crossgap.study.cells import Cell
from crossgap.study.design import Design
from crossgap.study.ranking import CellResult, Ranking, rank

FORMAT_VERSION = 1
OWN_REGIME = "own regime"


class Results(BaseModel):
    """The contents of `results.json`.

    Attributes:
        rankings: one over all tasks if there are several, then one for each.
        deployments: the design's `robot_trials`.
    """

    format_version: int = FORMAT_VERSION
    design: Design
    rankings: list[Ranking]
    cells: list[CellResult]
    deployments: list[Deployment] = []

    @property
    def failures(self) -> list[CellResult]:
        """The cells that failed."""
        return [cell for cell in self.cells if cell.failure]


def gather(design: Design, cells: list[Cell], failures: dict[Path, str]) -> Results:
    """Read what the cells' jobs saved. `failures` has the causes of those that failed."""
    results = [_result(cell, failures.get(cell.job.folder)) for cell in cells]
    tasks = dict.fromkeys(cell.task for cell in results)
    rankings = [rank(task, [cell for cell in results if cell.task == task]) for task in tasks]
    overall = [rank("All tasks", results)] if len(tasks) > 1 else []
    return Results(
        design=design, rankings=overall + rankings, cells=results, deployments=deployed(design)
    )


def deployed(design: Design) -> list[Deployment]:
    """The design's `robot_trials`, which must have scores."""
    deployments = [Deployment.load(folder) for folder in design.robot_trials]
    for folder, deployment in zip(design.robot_trials, deployments, strict=True):
        if not deployment.goals:
            raise CrossgapError(f"the trials in {folder} have no `cost` and `success` to report")
    return deployments


def write_tables(results: Results, out: Path) -> None:
    """`results.json`, and `results.csv` with a row for each cell and world."""
    write_text(out / "results.json", results.model_dump_json(indent=1) + "\n")
    named = ["task", "regime", "method", "seed", "steps", "cpu_seconds", "failure"]
    measured = ["trials", *Summary.model_fields]
    text = io.StringIO()
    writer = csv.DictWriter(text, [*named[:4], "world", *measured, *named[4:]], lineterminator="\n")
    writer.writeheader()
    for cell in results.cells:
        judged: list[tuple[str, Evaluation | None]] = [(OWN_REGIME, cell.own), *cell.worlds.items()]
        for world, evaluation in judged:
            row = cell.model_dump(include=set(named)) | {"world": world}
            row |= evaluation.model_dump(include=set(measured)) if evaluation else {}
            writer.writerow({k: as_text(v) if isinstance(v, str) else v for k, v in row.items()})
    write_text(out / "results.csv", text.getvalue())


def _result(cell: Cell, failure: str | None) -> CellResult:
    folder, (task, regime, method) = cell.job.folder, cell.names
    result = CellResult(
        task=task, regime=regime, method=method, seed=cell.config.seed, run=f"runs/{folder.name}"
    )
    if failure:
        return result.model_copy(update={"failure": failure})
    own, *targets = (test.read(folder).evaluation for test in cell.job.tests)
    last, worlds = Run(folder).metrics[-1], {target.regime: target for target in targets}
    update = {"steps": last.steps, "cpu_seconds": last.cpu_seconds, "own": own, "worlds": worlds}
    return result.model_copy(update=update)
