"""`crossgap check`."""

from typing import Annotated

import typer

from crossgap.cli.options import REGIME_HELP, TASK_HELP, AsJson
from crossgap.cli.tables import print_table


def check(
    task: Annotated[str, typer.Argument(help=TASK_HELP)],
    regime: Annotated[
        str | None, typer.Option(help=f"{REGIME_HELP} By default, all that dr and rfi vary.")
    ] = None,
    physics: Annotated[str, typer.Option(help="reference or coarse.")] = "reference",
    as_json: AsJson = False,
) -> None:
    """Probe each randomised parameter at both ends of its range.

    Reports those with no effect and why. Exits with status 1 if anything blows up.
    """
    from crossgap.checks.probe import check as probe

    report = probe(task, regime, physics)  # type: ignore[arg-type]
    if as_json:
        print(report.model_dump_json())
    else:
        rows = [
            (f.parameter, f"{f.low:.4g}", f"{f.high:.4g}", f"{f.effect:.2g}", f.status, f.reason)
            for f in sorted(report.findings, key=lambda finding: finding.status != "ok")
        ]
        title = f"{task} under {report.regime}, {report.physics} physics"
        print_table(title, ("Parameter", "Low", "High", "Effect", "Status", "Why"), rows)
        working = sum(finding.status == "ok" for finding in report.findings)
        print(f"{working} of {len(rows)} parameters act over their whole range.")
        if report.instability:
            print(f"Unstable: {report.instability}.")
        elif report.stable:
            print("Nothing blew up.")
    if not report.stable:
        raise typer.Exit(1)
