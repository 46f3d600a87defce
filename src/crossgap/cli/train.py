"""`crossgap train`."""

import shlex
import sys
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

from crossgap.cli.options import METHOD_HELP, REGIME_HELP, TASK_HELP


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
    steps: Annotated[int | None, typer.Option(help="The budget, in control steps.")] = None,
    preset: Annotated[str | None, typer.Option(help="default or paper.")] = None,
    physics: Annotated[str | None, typer.Option(help="coarse (the default) or reference.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in batch_size=256."),
    ] = None,
    start_from: Annotated[
        Path | None, typer.Option(metavar="RUN", help="For epi: a conservative run to start from.")
    ] = None,
    threads: Annotated[int, typer.Option(help="Physics threads; 0 uses every core.")] = 0,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run in RUN.")] = False,
) -> None:
    """Train a policy."""
    from crossgap.cli.progress import progress_bar
    from crossgap.runs.training import train as train_run

    settings = dict(map(_setting, assignments or []))
    if steps is not None:
        settings["steps"] = steps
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
                on_progress=show,
            )
    except KeyboardInterrupt:
        if (out / "config.json").exists():
            print(
                f"Interrupted. Go on with: crossgap train --resume --out {folder}", file=sys.stderr
            )
        raise typer.Exit(130) from None
    last = run.metrics[-1]
    chosen = [metrics for metrics in run.metrics if metrics.selected][-1]
    print(
        f"Trained {last.steps:,} steps in {last.seconds:.0f} s; {last.blow_ups} episodes blew up. "
        f"Validation success: {chosen.validation_success:.2f}.\nNext: crossgap evaluate {folder}"
    )


def _setting(assignment: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise typer.BadParameter(f"{assignment!r} is not KEY=VALUE", param_hint="--set")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text.split(",") if "," in text else text
