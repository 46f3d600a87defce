"""Ranking by success on the target worlds, with the seeds as the sample."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy.special import stdtrit

from crossgap.evaluate.evaluation import Evaluation

FEWEST_SEEDS = 3


class CellResult(BaseModel):
    """One run. A cell that failed has a `failure` and no evaluations.

    Attributes:
        run: its folder, from the study's.
        steps: control steps of training.
        cpu_seconds: processor time of training.
        own: under its training regime.
        worlds: by name.
    """

    task: str
    regime: str
    method: str
    seed: int
    run: str
    failure: str | None = None
    steps: int = 0
    cpu_seconds: float = 0.0
    own: Evaluation | None = None
    worlds: dict[str, Evaluation] = {}


class Entry(BaseModel):
    """One regime and method. Figures are means over seeds, and over tasks if there are several.

    Attributes:
        success: over the target worlds.
        interval: its 95% t-interval over the seeds; None with one seed.
        by_seed: each seed's success.
        worst_world: where success is lowest.
        worst_success: the success there.
        drop: success under its own regime, less `success`.
        cpu_seconds: of training.
    """

    regime: str
    method: str
    success: float
    interval: tuple[float, float] | None
    by_seed: dict[int, float]
    worst_world: str
    worst_success: float
    drop: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.method} under {self.regime}"


class Ranking(BaseModel):
    """Entries from best to worst. `winner` is set only if the first is clearly the best."""

    title: str
    entries: list[Entry]
    winner: str | None
    verdict: str


def t_interval(values: Sequence[float]) -> tuple[float, float] | None:
    """The 95% confidence interval of the mean."""
    if len(values) < 2:
        return None
    half = stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / np.sqrt(len(values))
    return float(np.mean(values) - half), float(np.mean(values) + half)


def rank(title: str, cells: Sequence[CellResult]) -> Ranking:
    """Rank these cells. A seed counts for an entry only if it finished on every task."""
    tasks = len({cell.task for cell in cells})
    groups: dict[tuple[str, str], dict[int, list[CellResult]]] = {}
    for cell in cells:
        if not cell.failure:
            groups.setdefault((cell.regime, cell.method), {}).setdefault(cell.seed, []).append(cell)
    entries = [
        _entry(*names, whole)
        for names, seeds in groups.items()
        if (whole := {seed: group for seed, group in seeds.items() if len(group) == tasks})
    ]
    entries.sort(key=lambda entry: -entry.success)
    doubt = _doubt(entries, any(cell.failure for cell in cells))
    verdict = f"No winner: {doubt}." if doubt else f"Best transfer: {entries[0]}."
    winner = None if doubt else str(entries[0])
    return Ranking(title=title, entries=entries, winner=winner, verdict=verdict)


def _entry(regime: str, method: str, seeds: dict[int, list[CellResult]]) -> Entry:
    cells = [cell for group in seeds.values() for cell in group]
    worlds = list(cells[0].worlds)
    success = np.array([[cell.worlds[world].success_rate for world in worlds] for cell in cells])
    by_seed, by_world = success.reshape(len(seeds), -1).mean(axis=1).tolist(), success.mean(axis=0)
    return Entry(
        regime=regime,
        method=method,
        success=success.mean(),
        interval=t_interval(by_seed),
        by_seed=dict(zip(seeds, by_seed, strict=True)),
        worst_world=worlds[by_world.argmin()],
        worst_success=by_world.min(),
        drop=np.mean([cell.own.success_rate for cell in cells if cell.own]) - success.mean(),
        cpu_seconds=float(np.mean([cell.cpu_seconds for cell in cells])),
    )


def _doubt(entries: list[Entry], any_failed: bool) -> str | None:
    if any_failed:
        return "some cells failed"
    if len(entries) < 2:
        return "there is nothing to compare"
    if min(len(entry.by_seed) for entry in entries) < FEWEST_SEEDS:
        return f"that takes at least {FEWEST_SEEDS} seeds"
    best, *others = entries
    assert best.interval
    rivals = [str(e) for e in others if e.interval and e.interval[1] >= best.interval[0]]
    if not rivals:
        return None
    named = rivals[0] if len(rivals) == 1 else f"{len(rivals)} others"
    return f"{best} leads, but its interval overlaps with {named}"
