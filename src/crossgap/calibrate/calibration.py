"""From a model and logs to a calibration folder."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from crossgap.calibrate import account, output
from crossgap.calibrate.gap import coverage, measure_gap
from crossgap.calibrate.problem import Problem
from crossgap.calibrate.results import Calibration
from crossgap.calibrate.scoring import Comparison, Reloaded
from crossgap.calibrate.settings import Settings, read_settings
from crossgap.calibrate.subject import BareModel, Robot
from crossgap.errors import CrossgapError, validated
from crossgap.files import write_text
from crossgap.sim.task import Task
from crossgap.tasks.loading import TaskSource, load_task

RESULTS, REPORT = "calibration.json", "report.html"
Logs = str | Path | Sequence[str | Path]


def calibrate_model(
    source: Path | TaskSource,
    logs: Logs,
    out: str | Path,
    held_out: Logs = (),
    threads: int = 0,
    **choices: Any,
) -> Calibration:
    """Fit a simulator to logs. Writes `model.xml`, `regime.toml`, `report.html` and the result.

    Args:
        source: an MJCF or URDF file, a task as for `train`, or a `calibrate.toml`.
        logs: files, or folders of them.
        out: a new or empty folder.
        held_out: logs to score on and never fit; by default, part of `logs`.
        threads: for the physics; 0 uses every core. The result does not depend on it.
        choices: any key of `calibrate.toml`, in place of the file's.
    """
    # The matrices are small, and idle BLAS threads would take the cores from the physics.
    with output.new_folder(Path(out)) as folder, threadpool_limits(1):
        problem = load_problem(source, logs, held_out, threads, **choices)
        started = time.perf_counter()
        x, verdict = problem.solve()
        fit_seconds = time.perf_counter() - started
        rows = problem.unknowns.rows(x[None])[0]
        output.write_model(folder, problem, rows[-1])
        entries: dict[str, Any] = {"name": Path(out).resolve().name, "model": output.MODEL}
        base = output.base_values(problem, rows[-1])
        output.write_regime(folder / output.REGIME, "", **entries, base=base)

        saved = Reloaded(problem, folder, rows, threads)
        comparison, table = Comparison(problem, saved), saved.replay.parameters
        delay = float(table.nominal[table.columns("action.delay")[0]])
        gap = measure_gap(problem, saved.replay, saved.rows, comparison.after, delay)
        ranges = output.fitted_ranges(problem, x, verdict) | output.gap_ranges(gap)
        comment = (
            "Training happens around the dynamics and command delay of `model`, and any [base].\n"
            f"The random forces are sized for a control period of {gap.control_period:g} s."
        )
        output.write_regime(folder / output.REGIME, comment, ranges, **entries, base=base)
        # What was fitted for each log is now part of the regime's spread.
        known = problem.with_known(rows[-1])
        spread = Reloaded(problem, folder, known, threads)
        gap.coverage = coverage(problem, spread.replay, spread.gains, spread.shifts)

        inner = problem.robot.task.inner
        result = Calibration(
            source=Path(inner.model).name if isinstance(inner, BareModel) else type(inner).__name__,
            optimizer=problem.settings.optimizer,
            window=problem.settings.window,
            held_out=comparison.by_unit(problem.held),
            fitted=comparison.by_unit(~problem.held),
            signals=comparison.by_signal(),
            parameters=account.estimates(problem, x, verdict),
            gap=gap,
            logs=comparison.by_log(),
            warnings=[],
            fit_seconds=fit_seconds,
        )
        result.warnings += account.cautions(result, comparison)
        write_text(folder / RESULTS, result.model_dump_json(indent=1))
        from crossgap.calibrate.page import report_page

        write_text(folder / REPORT, report_page(result, comparison))
    return result


def load_problem(
    source: Path | TaskSource, logs: Logs, held_out: Logs = (), threads: int = 0, **choices: Any
) -> Problem:
    """Read and check everything. The arguments are those of `calibrate_model`."""
    if threads < 0:
        raise CrossgapError("the number of threads must be at least 0")
    suffix = Path(source).suffix.lower() if isinstance(source, str | Path) else ""
    settings = Settings()
    if isinstance(source, str | Path) and suffix == ".toml":
        settings = read_settings(Path(source))
    elif suffix in (".xml", ".urdf", ".mjcf", ".mjz"):
        settings = Settings(model=str(source))
    elif suffix not in ("", ".py") and ".py:" not in str(source):
        raise CrossgapError(f"{source} must be a model, a task or a calibrate.toml; logs follow it")
    settings = validated(Settings, dict(settings) | choices, "calibrate")
    task: Task
    if settings.model:
        task = BareModel(Path(settings.model), settings.control_period)
    elif settings.control_period:
        raise CrossgapError("control_period goes with a model; a task has its own")
    else:
        task = load_task(settings.task or (str(source) if isinstance(source, Path) else source))
    return Problem(Robot(task), _listed(logs), _listed(held_out), settings, threads)


def _listed(logs: Logs) -> list[str | Path]:
    return [logs] if isinstance(logs, str | Path) else list(logs)
