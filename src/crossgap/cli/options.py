"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

TASK_HELP = "reach, push, slide, or your own as path/to/file.py:Class."
METHOD_HELP = "conservative, adaptive, uposi or epi."
REGIME_HELP = "nr, dr, rfi, rfi+, erfi or a TOML file."

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `train` wrote.")]
MovedTask = Annotated[
    str | None, typer.Option("--task", help="Where the run's task is now, as file.py:Class.")
]
OtherRegime = Annotated[
    str | None, typer.Option("--regime", help=f"{REGIME_HELP} By default, the run's own.")
]
Trials = Annotated[int, typer.Option("--trials", help="Episodes for each goal.")]
EpisodeSeed = Annotated[int, typer.Option("--seed", help="Seed of the episodes.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
