"""`crossgap record`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import REGIME_HELP, TASK_HELP, InWorld, SafetyFile
from crossgap.cli.robots import ROBOT_HELP, chosen_robot, show_trial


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
    world: InWorld = None,
    robot: Annotated[str | None, typer.Option(help=ROBOT_HELP)] = None,
    safety: SafetyFile = None,
    seed: Annotated[int, typer.Option(help="Of the world, the commands and the noise.")] = 0,
) -> None:
    """Log excitation commands on a robot or in a simulated world, to calibrate on."""
    from crossgap.calibrate.record.on_robot import record_on_robot
    from crossgap.calibrate.record.recording import record as record_logs

    if robot and regime:
        raise typer.BadParameter("it does not go with --robot; use --world", param_hint="--regime")
    if safety and not robot:
        raise typer.BadParameter("it goes with --robot", param_hint="--safety")
    if robot:
        with chosen_robot(robot, task, world, seed, joint_level=True) as driver:
            result = record_on_robot(
                task, driver, out=out, seed=seed, safety=safety, on_trial=show_trial
            )
        print(f"Wrote {len(result.trials)} logs of {result.place} to {out}. {result.timing()}")
    else:
        paths = record_logs(task, out, regime, seed, world)
        print(f"Wrote {len(paths)} simulated logs to {out}; world.toml has the true values.")
    print(f"Next: crossgap calibrate {shlex.join([task, str(out)])} --out DIR")
