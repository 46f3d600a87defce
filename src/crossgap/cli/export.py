"""`crossgap export`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import MovedTask, RunFolder
from crossgap.cli.tables import print_table


def export(
    run: RunFolder,
    out: Annotated[Path, typer.Option(metavar="POLICY.onnx", help="The file to write.")],
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that file.")] = False,
    task: MovedTask = None,
) -> None:
    """Write a policy as one ONNX file, checked against the trained one."""
    from crossgap.export.exporting import export_policy
    from crossgap.runs.run import Run

    result = export_policy(Run(run, task), out, overwrite)
    metadata = result.metadata
    rows = [
        (key, name, unit, "")
        for key, elements in metadata.inputs.items()
        for name, unit in elements.items()
    ]
    rows += [
        ("command", c.name, c.unit, f"{c.low:.4g} to {c.high:.4g}, at most {c.rate:.3g} a second")
        for c in metadata.commands
    ]
    rows += [("bound", name, "", f"{a:.4g} to {b:.4g}") for name, (a, b) in metadata.bounds.items()]
    title = f"{metadata.task}, {metadata.policy}, every {metadata.control_period:g} s"
    print_table(title, ["Kind", "Name", "Unit", "Limits"], rows)
    print(
        f"Wrote {out}. Over {result.steps:,} steps it is within {result.difference:.1e} of the "
        f"trained policy.\nNext: crossgap deploy {shlex.quote(str(out))} --robot FILE.py:Class"
    )
