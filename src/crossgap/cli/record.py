"""`crossgap record`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import REGIME_HELP, TASK_HELP


def record(
    task: Annotated[str, typer.Argument(help=TASK_HELP)],
    out: Annotated[Path, typer.Option(metavar="LOGS", help="A new folder for the logs.")],
    regime: Annotated[
        str | None,
        typer.Option(
            help=f"The world is one draw from this: {REGIME_HELP} By default, joints, gains and "
            "delay differ from the model's."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the world, the commands and the noise.")] = 0,
) -> None:
    """Log excitation commands in a simulated world, to calibrate on."""
    from crossgap.calibrate.record.recording import record as record_logs

    paths = record_logs(task, out, regime, seed)
    print(f"Wrote {len(paths)} simulated logs to {out}; world.toml has the true values.")
    print(f"Next: crossgap calibrate {shlex.join([task, str(out)])} --out DIR")
