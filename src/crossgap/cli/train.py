"""`crossgap train`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import (
    METHOD_HELP,
    REGIME_HELP,
    TASK_HELP,
    RayAddress,
    Settings,
    Steps,
    assigned,
)


def train(
    out: Annotated[Path, typer.Option(metavar="RUN", help="A new folder for the run.")],
    task: Annotated[str | None, typer.Argument(help=TASK_HELP)] = None,
    regime: Annotated[
        str | None,
        typer.Option(help=f"{REGIME_HELP} [default: rfi for conservative, otherwise dr]"),
    ] = None,
    method: Annotated[
        str | None, typer.Option(help=f"{METHOD_HELP} [default: conservative]")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="[default: 0]")] = None,
    steps: Steps = None,
    preset: Annotated[str | None, typer.Option(help="default or paper.")] = None,
    physics: Annotated[str | None, typer.Option(help="coarse (the default) or reference.")] = None,
    assignments: Settings = None,
    candidates: Annotated[
        int | None, typer.Option(help="For latent: train this many and keep the best.")
    ] = None,
    start_from: Annotated[
        Path | None, typer.Option(metavar="RUN", help="For epi: a conservative run to start from.")
    ] = None,
    threads: Annotated[int, typer.Option(help="Physics threads; 0 uses every core.")] = 0,
    ray: RayAddress = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in RUN.")] = False,
) -> None:
    """Train a policy."""
    from crossgap.cli.progress import progress_bar
    from crossgap.runs.training import train as train_run

    settings = assigned(assignments, steps=steps, candidates=candidates)
    folder = shlex.quote(str(out))
    try:
        with progress_bar() as show:
            run = train_run(
                task,
                out=out,
                regime=regime,
                method=method,
                seed=seed,
                preset=preset,
                physics=physics,  # type: ignore[arg-type]
                settings=settings,
                start_from=start_from,
                resume=resume,
                threads=threads,
                ray=ray,
                on_progress=show,
            )
    except KeyboardInterrupt:
        if (out / "config.json").exists():
            print(
                f"Interrupted. Go on with: crossgap train --resume --out {folder}", file=sys.stderr
            )
        raise typer.Exit(130) from None
    if selection := run.selection:
        indices = ", ".join(f"{rating.index:.4g}" for rating in selection.candidates)
        print(f"Selected candidate {selection.selected}. The selection indices are {indices}.")
    last = run.metrics[-1]
    chosen = [metrics for metrics in run.metrics if metrics.selected][-1]
    print(
        f"Trained {last.steps:,} steps in {last.seconds:.0f} s; {last.blow_ups} episodes blew up. "
        f"Validation success: {chosen.validation_success:.2f}.\nNext: crossgap evaluate {folder}"
    )
