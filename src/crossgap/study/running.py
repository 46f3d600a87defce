"""Running a study."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError
from crossgap.files import write_text
from crossgap.runs.cluster import run_on_ray
from crossgap.runs.jobs import Job
from crossgap.runs.run import CONFIG
from crossgap.runs.workers import run_locally
from crossgap.runs.writer import RunWriter, locked
from crossgap.study.cells import Cell, plan_cells
from crossgap.study.design import Design, load_design
from crossgap.study.page import write_page
from crossgap.study.results import Results, deployed, gather, write_tables

STUDY = "study.json"


def run_study(
    design: str | Path | Design,
    *,
    out: str | Path,
    workers: int = 0,
    ray: str | None = None,
    on_cell: Callable[[Cell, str | None], object] | None = None,
    **changes: Any,
) -> Results:
    """Train and judge every cell that is not finished yet, and write the results into `out`.

    A cell that fails does not stop the rest; see `Results.failures`.

    Args:
        design: a TOML file, "paper", or one task as for `train`.
        out: a new or empty folder, or that of an earlier study, whose runs are reused.
        workers: local processes; 0 for one on each core.
        ray: the address of a Ray cluster to use instead.
        on_cell: called as each cell ends, with the cause if it failed.
        changes: replace keys of the design, as in `seeds=1`.
    """
    if workers < 0:
        raise CrossgapError("the number of workers must be at least 0")
    folder, design = Path(out), load_design(design, changes)
    deployed(design)
    cells = {cell.job.folder: cell for cell in plan_cells(design, folder)}
    failures: dict[Path, str] = {}

    def note(job: Job, failure: str | None) -> None:
        if failure:
            failures[job.folder] = failure
        if on_cell:
            on_cell(cells[job.folder], failure)

    with locked(folder, STUDY, "study"):
        write_text(folder / STUDY, design.model_dump_json(indent=1) + "\n")
        jobs = []
        for place, cell in cells.items():
            try:
                if not (place / CONFIG).exists():
                    with locked(place):
                        RunWriter(place).start(cell.config)
                jobs += [] if cell.job.done else [cell.job]
            except CrossgapError as error:
                note(cell.job, str(error))
        # With the long cells first, no worker is left running one alone at the end.
        jobs.sort(key=lambda job: -cells[job.folder].config.settings.steps)
        if ray and jobs:
            run_on_ray(jobs, note, ray)
        else:
            run_locally(jobs, note, workers)
        results = gather(design, list(cells.values()), failures)
        write_tables(results, folder)
        write_page(results, list(cells.values()), folder / "report.html")
    return results
