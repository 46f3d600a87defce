"""`crossgap deploy`."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import AsJson, InWorld, SafetyFile
from crossgap.cli.robots import ROBOT_HELP, chosen_robot, show_trial
from crossgap.cli.tables import print_table


def deploy(
    policy: Annotated[Path, typer.Argument(metavar="POLICY.onnx", help="From `export`.")],
    robot: Annotated[str, typer.Option(help=f"{ROBOT_HELP} For your own task, sim:FILE.py:Class.")],
    out: Annotated[
        Path | None, typer.Option(metavar="LOGS", help="A new folder. [default: trials/<time>]")
    ] = None,
    trials: Annotated[int, typer.Option(help="For each goal.")] = 1,
    goal: Annotated[list[str] | None, typer.Option(help="[default: every goal]")] = None,
    safety: SafetyFile = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Read and log, but neither reset nor send.")
    ] = False,
    world: InWorld = None,
    seed: Annotated[int, typer.Option(help="Of a simulated robot.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Run an exported policy on a robot, with safety on and every trial logged."""
    from crossgap.deploy.deployment import deploy_policy
    from crossgap.runtime.policy import Policy

    loaded, folder = Policy.load(policy), out or Path("trials", time.strftime("%Y%m%d-%H%M%S"))
    with chosen_robot(robot, loaded.metadata.task, world, seed) as driver:
        result = deploy_policy(
            loaded,
            driver,
            out=folder,
            trials=trials,
            goals=goal or (),
            safety=safety,
            dry_run=dry_run,
            on_trial=show_trial,
        )
    if as_json:
        print(result.model_dump_json())
        return
    if summary := result.summary:
        rows = result.goals | ({"average": summary} if len(result.goals) > 1 else {})
        header = ["Goal", "Final cost", "Cumulative cost", "Success", "Falls"]
        print_table(result.caption(), header, [[k, *row.cells()[:4]] for k, row in rows.items()])
    elif not dry_run:
        print("The trials have no score: read() gives no `cost` and `success`.", file=sys.stderr)
    print(f"{result.timing()}\nLogs: {folder}")
