"""The training progress bar."""

import contextlib
from collections.abc import Callable, Iterator

import rich.progress
from rich.console import Console

from crossgap.learn.progress import Progress


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """A callback that draws a bar on a terminal, and elsewhere prints a line at each validation."""
    console = Console(stderr=True, highlight=False)
    bar = rich.progress.Progress(
        *rich.progress.Progress.get_default_columns(),
        console=console,
        transient=True,
        refresh_per_second=4,
        disable=not console.is_terminal,
    )
    row = bar.add_task("starting", total=None)

    def show(progress: Progress) -> None:
        metrics, status = progress.metrics, progress.stage
        if metrics and metrics.stage == progress.stage:
            status += f", validation success {metrics.validation_success:.2f}"
        bar.update(row, completed=progress.steps, total=progress.total, description=status)
        if metrics and metrics.steps == progress.steps and not console.is_terminal:
            console.print(f"{progress.steps:,} of {progress.total:,} steps: {status}")

    with bar if console.is_terminal else contextlib.nullcontext():
        yield show
