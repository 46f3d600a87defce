"""`crossgap adapt`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import InWorld, MovedTask, RunFolder, SafetyFile, assigned
from crossgap.cli.robots import ROBOT_HELP, chosen_robot


def adapt(
    run: RunFolder,
    out: Annotated[Path, typer.Option(metavar="ADAPTED", help="A new folder for the result.")],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FACTOR=VALUE", help="The target, as in restitution=0.7."),
    ] = None,
    world: InWorld = None,
    robot: Annotated[str | None, typer.Option(help=ROBOT_HELP)] = None,
    goal: Annotated[str | None, typer.Option(help="On a robot. [default: the first]")] = None,
    safety: SafetyFile = None,
    trials: Annotated[int, typer.Option(help="Rollouts on the target.")] = 30,
    search: Annotated[str, typer.Option(help="guided or tpe.")] = "guided",
    seed: Annotated[int, typer.Option(help="Of the search and the rollouts.")] = 0,
    task: MovedTask = None,
) -> None:
    """Search a latent policy's z for a target. The same command goes on after a stop."""
    from crossgap.export.on_robot import adapt_on_robot
    from crossgap.runs.adaptation import adapt as adapt_run
    from crossgap.runs.adaptation import simulated_target
    from crossgap.runs.run import Run

    if (goal or safety) and not robot:
        raise typer.BadParameter("they go with --robot", param_hint="--goal and --safety")
    source, target = Run(run, task), assigned(assignments)
    options: dict = {"out": out, "trials": trials, "search": search, "seed": seed}
    try:
        if robot:
            place = None
            if target or world:
                place = simulated_target(source, target, world).applied_to(source.config.regime)
            with chosen_robot(robot, source.task, place, seed) as driver:
                adapted = adapt_on_robot(source, driver, goal=goal, safety=safety, **options)
        else:
            adapted = adapt_run(source, target, world=world, **options)
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from the saved trials.", file=sys.stderr)
        raise typer.Exit(130) from None
    record, returns = adapted.config.adaptation, [t.total_reward for t in adapted.adaptation_trials]
    assert record
    values = ", ".join(f"{name} {x:g}" for name, x in record.target.items())
    first = "no return" if returns[0] is None else f"{returns[0]:.3g}"
    best = max((x for x in returns if x is not None), default=float("nan"))
    folder = shlex.quote(str(out))
    print(
        f"Target: {record.robot or values or world}.\n"
        f"The best return of {len(returns)} rollouts is {best:.3g}, from {first} at z = 0.\n"
        f"Next: crossgap {f'export {folder} --out POLICY.onnx' if robot else f'evaluate {folder}'}"
    )
