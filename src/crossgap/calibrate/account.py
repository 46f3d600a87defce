"""Putting a fit into words: its estimates, and what to know before trusting them."""

from collections.abc import Iterator

import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.fit.certainty import Certainty
from crossgap.calibrate.problem import MOST_WINDOWS, Problem
from crossgap.calibrate.results import Calibration, Estimate
from crossgap.calibrate.scoring import Comparison
from crossgap.sim.names import object_id

_MOST_NAMED = 8
_OPEN_QUESTIONS = {
    "at bound": "Stopped at a bound",
    "confounded": "Cannot be told apart from others",
    "weak": "Only weakly determined by these logs",
    "no effect": "No effect on these logs",
}


def estimates(problem: Problem, x: Array, verdict: Certainty) -> list[Estimate]:
    """One for each unknown."""
    unknowns = problem.unknowns
    values, lows, highs = (
        unknowns.values((x + side * verdict.reach).clip(unknowns.low, unknowns.high))
        for side in (0, -1, 1)
    )
    model, labels = problem.replay.model(unknowns.rows(x[None])[0, -1]), []
    for index, unknown in enumerate(unknowns.all):
        element = "" if unknown.element is None else f"[{unknown.element}]"
        log = "" if unknown.log is None else f" in {problem.logs[unknown.log].path.name}"
        labels.append(unknown.name + element + log)
        if unknown.name.endswith(".inertia") and element and not log:  # as made physical
            body = object_id(model, "body", unknown.name[len("body.") : -len(".inertia")])
            values[index] = model.body_inertia[body, unknown.element]
    return [
        Estimate(
            name=unknown.name,
            label=labels[index],
            before=unknown.nominal,
            value=round(values[index], 14),
            interval=(lows[index], highs[index]) if status in ("identified", "weak") else None,
            status=status,
            partners=[labels[other] for other in verdict.partners[index]],
        )
        for index, (unknown, status) in enumerate(zip(unknowns.all, verdict.status, strict=True))
    ]


def cautions(result: Calibration, comparison: Comparison) -> Iterator[str]:
    """Sentences, the gravest first."""
    problem = comparison.problem
    for when, states in (("after", comparison.after), ("before", comparison.before)):
        if failed := int(np.isnan(states[:, 0, 0]).sum()):
            yield (
                f"{failed} of {len(states)} windows blew up {when} the fit. They are failures, and "
                "no part of the errors shown."
            )
    held, fitted = result.error, next(iter(result.fitted.values()))
    if held.after and held.before and held.after > held.before:
        yield "The fit is worse than the original model on the held-out data."
    elif held.after and fitted.after and held.after > 3 * fitted.after:
        yield "The held-out error is over three times the fitted one: log more varied motion."
    if held.after and held.after > 0.5 * _travel(comparison):
        yield (
            "The error is over half as large as the motion itself. Check the commands' units and "
            "signs, and whether masses or gains need fitting."
        )
    if result.gap.coverage < 0.7:
        yield "The regime covers too little of the held-out motion: widen its ranges."
    for status, wording in _OPEN_QUESTIONS.items():
        labels = [estimate.label for estimate in result.parameters if estimate.status == status]
        more = f" and {len(labels) - _MOST_NAMED} more" if len(labels) > _MOST_NAMED else ""
        if labels:
            yield f"{wording}: {', '.join(labels[:_MOST_NAMED])}{more}."
    yield from _about_logs(problem)


def _travel(comparison: Comparison) -> float:
    """The RMS distance from each held-out window's start, in the unit of the headline error."""
    windows = comparison.problem.windows[comparison.problem.held]
    moves = windows.targets - windows.start[:, None]
    unit = comparison.signals[0].unit
    squares = np.dstack([moves[..., s.cells] for s in comparison.signals if s.unit == unit]) ** 2
    return np.inf if np.isnan(squares).all() else float(np.sqrt(np.nanmean(squares)))


def _about_logs(problem: Problem) -> Iterator[str]:
    robot, model = problem.robot, problem.robot.model
    for index, log in enumerate(problem.logs):
        counts = {
            "gaps": log.gaps,
            "rows with an empty cell": log.incomplete,
            "rows that repeat a time": log.repeated,
        }
        if found := [f"{what}: {count:,}" for what, count in counts.items() if count]:
            yield f"{log.path.name} has {'; '.join(found)}. No window spans a gap or an empty cell."
        if problem.settings.logs and np.isnan(problem.known[index]).all():
            yield f"Nothing under [logs] matches {log.path.name}, so it has the model's settings."
    if robot.direct:
        commands = np.concatenate([log.commands for log in problem.logs])
        low, high = model.actuator_ctrlrange.T
        slack = 0.01 * (high - low)
        beyond = ((commands < low - slack) | (commands > high + slack)).mean(axis=0)
        for index in np.flatnonzero((beyond > 0.01) & model.actuator_ctrllimited).tolist():
            yield (
                f"{beyond[index]:.0%} of {robot.commands[index]}.cmd lies outside the actuator's "
                "ctrlrange, and is clamped to it."
            )
    if (count := int((~problem.held).sum())) > MOST_WINDOWS:
        yield f"The fit used {MOST_WINDOWS} of the {count:,} windows, spread over all the logs."
