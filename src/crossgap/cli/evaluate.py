"""`crossgap evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import (
    AsJson,
    EpisodeSeed,
    InWorld,
    MovedTask,
    OtherRegime,
    RunFolder,
    Trials,
)
from crossgap.cli.tables import print_table


def evaluate(
    run: RunFolder,
    trials: Trials = 50,
    seed: EpisodeSeed = 0,
    regime: OtherRegime = None,
    world: InWorld = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PARAMETER[=LOW:HIGH]", help="Plot success against it. Give one or two."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The sweep's plot. [default: RUN/sweep.png]")
    ] = None,
    task: MovedTask = None,
    as_json: AsJson = False,
) -> None:
    """Print the paper's table for a run, from the reference physics."""
    from crossgap.runs.run import Run

    opened = Run(run, task)
    if not sweep:
        evaluation = opened.evaluate(trials, seed, regime, world)
        if as_json:
            print(evaluation.model_dump_json())
        else:
            print_table(f"{opened.config.task.label}: {evaluation.caption()}", *evaluation.table())
        return
    from crossgap.report.sweep import figure_format, write_sweep

    plot = out or run / "sweep.png"
    figure_format(plot)
    result = opened.sweep(sweep, trials, seed, regime, world)
    write_sweep(result, plot)
    if as_json:
        print(result.model_dump_json())
    else:
        print_table(f"Simulated success, plotted in {plot}", *result.table())
