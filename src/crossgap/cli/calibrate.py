"""`crossgap calibrate`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import AsJson
from crossgap.cli.tables import print_table


def calibrate(
    source: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="An MJCF or URDF file, a task or a calibrate.toml."),
    ],
    logs: Annotated[
        list[Path],
        typer.Argument(
            metavar="LOG...", help="CSV, TSV, Parquet, NPZ, ROS bags, or their folders."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the results.")],
    hold_out: Annotated[
        list[Path] | None,
        typer.Option(metavar="LOG", help="A log to score on and never fit. May be repeated."),
    ] = None,
    optimizer: Annotated[
        str | None, typer.Option(help="least-squares (the default) or de.")
    ] = None,
    window: Annotated[
        float | None, typer.Option(help="Seconds of each open-loop replay. [default: 0.5]")
    ] = None,
    control_period: Annotated[
        float | None,
        typer.Option(
            help="With a model: the policy's period, to size random forces. [default: 0.02]"
        ),
    ] = None,
    threads: Annotated[int, typer.Option(help="Physics threads; 0 uses every core.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Fit a simulator to a robot's logs, and write a regime to train under."""
    from rich.console import Console

    from crossgap.calibrate.calibration import REPORT, calibrate_model
    from crossgap.calibrate.output import REGIME

    given = {"optimizer": optimizer, "window": window, "control_period": control_period}
    choices = {key: value for key, value in given.items() if value is not None}
    with Console(stderr=True).status("Fitting"):
        result = calibrate_model(source, logs, out, hold_out or (), threads, **choices)
    if as_json:
        print(result.model_dump_json())
        return
    print_table(f"Calibration of {result.source}", *result.parameter_table())
    for warning in result.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    print(f"{result.summary()}\nReport: {out / REPORT}")
    print(f"Next: crossgap train TASK --regime {shlex.quote(str(out / REGIME))} --out RUN")
