"""`crossgap study`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crossgap.cli.options import RayAddress, Settings, Steps, assigned
from crossgap.cli.tables import print_table

if TYPE_CHECKING:
    from crossgap.study.cells import Cell


def study(
    design: Annotated[str, typer.Argument(help="A study file, `paper`, or one task.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or an earlier study's.")],
    seeds: Annotated[int | None, typer.Option(help="How many seeds. [default: 3]")] = None,
    steps: Steps = None,
    assignments: Settings = None,
    workers: Annotated[int, typer.Option(help="Processes; 0 for one on each core.")] = 0,
    ray: RayAddress = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the cells and stop.")] = False,
) -> None:
    """Compare regimes and methods on target worlds. The same command goes on after a stop."""
    from crossgap.study.cells import plan_cells
    from crossgap.study.design import load_design
    from crossgap.study.running import run_study

    changes: dict[str, Any] = {"settings": assigned(assignments, steps=steps)}
    changes |= {} if seeds is None else {"seeds": seeds}
    if dry_run:
        _list(plan_cells(load_design(design, changes), out))
        return

    def show(cell: "Cell", failure: str | None) -> None:
        print(f"{cell}: {f'failed: {failure}' if failure else 'done'}", file=sys.stderr)

    results = run_study(design, out=out, workers=workers, ray=ray, on_cell=show, **changes)
    for ranking in results.rankings:
        rows = [
            [
                str(e),
                *(f"{x:z.2f}" for x in (e.success, e.worst_success, e.drop)),
                f"{e.cpu_seconds:.0f}",
            ]
            for e in ranking.entries
        ]
        header = ["Policy", "Target success", "Worst world", "Drop", "Training (CPU s)"]
        print_table(f"{ranking.title}. {ranking.verdict}", header, rows)
    print(out / "report.html")
    if results.failures:
        sys.exit(f"error: {len(results.failures)} of {len(results.cells)} cells failed")


def _list(cells: list["Cell"]) -> None:
    def state(cell: "Cell") -> str:
        return "new" if not cell.job.folder.exists() else "done" if cell.job.done else "started"

    rows = [[*c.names, str(c.config.seed), f"{c.config.settings.steps:,}", state(c)] for c in cells]
    title = f"{len(cells)} cells, {sum(c.config.settings.steps for c in cells):,} control steps"
    print_table(title, ["Task", "Regime", "Method", "Seed", "Steps", "State"], rows)
