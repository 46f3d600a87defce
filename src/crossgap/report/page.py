"""A run's report: one HTML page that needs no other file."""

from pathlib import Path

from crossgap.errors import CrossgapError
from crossgap.files import write_text
from crossgap.report.html import data_url, render, svg_url
from crossgap.report.identification import estimates_or_embedding
from crossgap.report.motion import record_motion
from crossgap.report.plots import learning_curves, trajectories
from crossgap.report.search import search_panels
from crossgap.report.video import animation
from crossgap.runs.run import Run

_MOST_ANIMATIONS = 6


def write_report(run: Run, out: str | Path | None = None, trials: int = 50, seed: int = 0) -> Path:
    """Evaluate a run and write its report.

    Args:
        run: a trained run.
        out: an .html file; by default, `report.html` in the run's folder.
        trials: episodes for each evaluation goal.
        seed: of those episodes.
    """
    path = run.path / "report.html" if out is None else Path(out)
    if path.suffix.lower() not in (".html", ".htm"):
        raise CrossgapError(f"the report's file name must end in .html: {path}")
    motion, history = record_motion(run, trials, seed), run.metrics
    evidence = run.evidence(trials, seed)
    page = render(
        "report",
        "run.html",
        config=run.config,
        finished=run.finished,
        last=history[-1],
        evaluation=motion.trials.evaluation(),
        evidence=evidence,
        evidence_plot=evidence and evidence.draws and svg_url(estimates_or_embedding(evidence)),
        search_plot=evidence and evidence.search and svg_url(search_panels(evidence.search, run)),
        selection=run.selection,
        curves=svg_url(learning_curves(history)),
        trajectories=svg_url(trajectories(motion)),
        animations={
            clip.goal: data_url("image/gif", animation([clip]))
            for clip in motion.clips()[:_MOST_ANIMATIONS]
        },
    )
    write_text(path, page)
    return path
