"""What the logs say about each unknown, and what they leave open."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from crossgap.arrays import Array
from crossgap.calibrate.fit.objective import STEP, Objective

Status = Literal["identified", "at bound", "confounded", "weak", "no effect"]
_NO_EFFECT = 1e-3  # typical errors, for a change as large as the prior
_INFLATION = 5.0
_PARTNER_CORRELATION = 0.5
_MOST_PARTNERS = 4


@dataclass(frozen=True)
class Certainty:
    """Arrays with an entry for each unknown, in the search's coordinates.

    Attributes:
        status: see docs/calibration.md.
        reach: half the width of a 95% interval.
        own_reach: the same if all other unknowns were known.
        partners: for a confounded unknown, those that can stand in for it.
    """

    status: list[Status]
    reach: Array
    own_reach: Array
    partners: list[list[int]]


def certainty(objective: Objective, x: Array, sensitivity: Array) -> Certainty:
    """Judge the point `x` by the (errors, unknowns) sensitivity there."""
    unknowns, count = objective.unknowns, len(objective.windows)
    information = _information(sensitivity)
    pull = np.diag(unknowns.prior**-2.0)
    inverse = np.linalg.inv(information + pull)
    # Windows are taken as independent, and the samples within one as not.
    scores = np.zeros((count, len(x)))
    np.add.at(scores, objective.window, sensitivity * objective.misfits(x[None]).T)
    scatter = scores.T @ scores * count / max(count - 1, 1)
    from_logs, from_scatter, from_prior = (
        np.diag(inverse @ middle @ inverse) for middle in (information, scatter, pull)
    )
    factor = stdtrit(max(count - 1, 1), 0.975)
    reach = factor * np.sqrt(np.maximum(from_logs, from_scatter) + from_prior)
    own_reach = factor / np.sqrt(np.diag(information + pull))

    values = unknowns.values(x)
    widths = (unknowns.values(x + reach.clip(max=20)) - unknowns.values(x - reach.clip(max=20))) / 2
    sizes = [
        0.5 * u.unit if u.signed else max(value, 0.2 * u.unit)
        for u, value in zip(unknowns.all, values, strict=True)
    ]
    vague = (from_prior > from_logs) | (widths > 0.5 * np.array(sizes))
    spreads = np.sqrt(np.diag(inverse))
    correlation = np.abs(inverse / np.outer(spreads, spreads)) - np.eye(len(x))
    tests: dict[Status, Array] = {
        "no effect": np.sqrt(np.diag(information)) * unknowns.prior < _NO_EFFECT,
        "confounded": vague & (factor * spreads > _INFLATION * own_reach),
        "at bound": np.minimum(x - unknowns.low, unknowns.high - x) < 10 * STEP,
        "weak": vague,
        "identified": np.ones(len(x), bool),
    }
    status = [next(name for name in tests if tests[name][index]) for index in range(len(x))]
    partners = [
        [int(other) for other in np.argsort(-row)[:_MOST_PARTNERS] if row[other] >= cut]
        for row, cut in zip(
            correlation, correlation.max(axis=1).clip(max=_PARTNER_CORRELATION), strict=True
        )
    ]
    partners = [
        group * (kind == "confounded") for group, kind in zip(partners, status, strict=True)
    ]
    return Certainty(status, reach, own_reach, partners)


def _information(sensitivity: Array) -> Array:
    """JᵀJ, less the directions in which it is only the error of the finite differences."""
    information = sensitivity.T @ sensitivity
    sizes = np.sqrt(np.diag(information)).clip(1e-12)
    strengths, directions = np.linalg.eigh(information / np.outer(sizes, sizes))
    strengths[strengths < (10 * STEP) ** 2] = 0
    return (directions * strengths) @ directions.T * np.outer(sizes, sizes)
