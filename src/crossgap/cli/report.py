"""`crossgap report`."""

from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import EpisodeSeed, MovedTask, RunFolder, Trials


def report(
    run: RunFolder,
    out: Annotated[Path | None, typer.Option(help="[default: RUN/report.html]")] = None,
    trials: Trials = 50,
    seed: EpisodeSeed = 0,
    task: MovedTask = None,
) -> None:
    """Write one self-contained HTML page about a run."""
    from crossgap.report.page import write_report
    from crossgap.runs.run import Run

    print(write_report(Run(run, task), out, trials, seed))
