"""Arguments that several commands share."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

TASK_HELP = "reach, push, slide, heading, or your own as path/to/file.py:Class."
METHOD_HELP = "conservative, adaptive, uposi, epi or latent."
REGIME_HELP = "nr, dr, rfi, rfi+, erfi, moderate or a TOML file."
WORLD_HELP = (
    "nominal, mild, worn, loaded, uneven, late, severe, a TOML file or a calibration's folder."
)

RunFolder = Annotated[Path, typer.Argument(metavar="RUN", help="A folder that `train` wrote.")]
MovedTask = Annotated[
    str | None, typer.Option("--task", help="Where the run's task is now, as file.py:Class.")
]
OtherRegime = Annotated[
    str | None, typer.Option("--regime", help=f"{REGIME_HELP} By default, the run's own.")
]
InWorld = Annotated[str | None, typer.Option("--world", help=WORLD_HELP)]
SafetyFile = Annotated[
    Path | None, typer.Option("--safety", help="A TOML file that changes the safety rules.")
]
Steps = Annotated[int | None, typer.Option("--steps", help="A run's budget, in control steps.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in batch_size=256."),
]
RayAddress = Annotated[
    str | None, typer.Option("--ray", metavar="ADDRESS", help="Work on this Ray cluster.")
]
Trials = Annotated[int, typer.Option("--trials", help="Episodes for each goal.")]
EpisodeSeed = Annotated[int, typer.Option("--seed", help="Seed of the episodes.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def assigned(assignments: list[str] | None, **named: Any) -> dict[str, Any]:
    """The values of `--set KEY=VALUE` options, read as TOML, and those `named` that are given."""
    values: dict[str, Any] = {}
    for assignment in assignments or []:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise typer.BadParameter(f"{assignment!r} is not KEY=VALUE", param_hint="--set")
        try:
            values[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            values[key] = text.split(",") if "," in text else text
    return values | {key: value for key, value in named.items() if value is not None}
