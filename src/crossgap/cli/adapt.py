"""`crossgap adapt`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import InWorld, MovedTask, RunFolder, assigned


def adapt(
    run: RunFolder,
    out: Annotated[Path, typer.Option(metavar="ADAPTED", help="A new folder for the result.")],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="FACTOR=VALUE", help="The target, as in restitution=0.7."),
    ] = None,
    world: InWorld = None,
    trials: Annotated[int, typer.Option(help="Rollouts on the target.")] = 30,
    search: Annotated[str, typer.Option(help="guided or tpe.")] = "guided",
    seed: Annotated[int, typer.Option(help="Of the search and the rollouts.")] = 0,
    task: MovedTask = None,
) -> None:
    """Search a latent policy's z for a simulated target. The same command goes on after a stop."""
    from crossgap.runs.adaptation import adapt as adapt_run
    from crossgap.runs.run import Run

    target = assigned(assignments)
    try:
        adapted = adapt_run(
            Run(run, task), target, out=out, world=world, trials=trials, search=search, seed=seed
        )
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from the saved trials.", file=sys.stderr)
        raise typer.Exit(130) from None
    returns = [trial.total_reward for trial in adapted.adaptation_trials]
    assert adapted.config.adaptation
    values = ", ".join(f"{name} {x:g}" for name, x in adapted.config.adaptation.target.items())
    print(
        f"Target: {values or world}.\nReturn {returns[0]:.3g} at z = 0, and {max(returns):.3g} in "
        f"the best of {len(returns)} rollouts.\n"
        f"Next: crossgap evaluate {shlex.quote(str(out))}"
    )
