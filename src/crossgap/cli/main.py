"""The entry point."""

import sys
import warnings
from typing import Annotated

import typer

from crossgap.cli.adapt import adapt
from crossgap.cli.calibrate import calibrate
from crossgap.cli.check import check
from crossgap.cli.deploy import deploy
from crossgap.cli.evaluate import evaluate
from crossgap.cli.export import export
from crossgap.cli.failures import explain
from crossgap.cli.play import play
from crossgap.cli.record import record
from crossgap.cli.report import report
from crossgap.cli.study import study
from crossgap.cli.train import train

_INTERRUPTED = 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    record,
    calibrate,
    check,
    train,
    evaluate,
    report,
    play,
    study,
    export,
    deploy,
    adapt,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"crossgap {version('crossgap')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train control policies in simulation that transfer to real robots."""


def main() -> None:
    """Run a command. Bad input ends in a message and exit status 1, not in a traceback."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        app()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        message = explain(error)
        if message is None:
            raise
        sys.exit(f"error: {message}")
