"""Driving MuJoCo's least squares and SciPy's differential evolution."""

from collections.abc import Callable

import numpy as np
from mujoco import minimize

from crossgap.arrays import Array, Ids
from crossgap.calibrate.fit.objective import Objective

Watcher = Callable[[Array], object]
"""Called with the best point so far. Differential evolution stops if it returns true."""

_MOST_ROUNDS = 6
_MOST_ITERATIONS = 30
_SETTLED = 2.0  # typical errors that change by less than this factor need no further round
_ROUGHLY, _CLOSELY = 0.05, 0.003  # shares of the cost that are not worth another iteration
_INSIDE = 0.1
_VALUES_SCANNED = 8


class _Converged(Exception):
    pass


def least_squares(
    rough: Objective, full: Objective, restarts: int, seed: int, watch: Watcher
) -> tuple[Array, Array]:
    """The best point, and the sensitivity of `full` there.

    Most of the way is covered on the few windows of `rough`. Each round weighs the signals by their
    remaining errors, so the priors hold the first steps back and then fade.
    """
    unknowns, rng = full.unknowns, np.random.default_rng(seed)
    # A parameter that starts on a bound, as friction does on 0, may show no slope there.
    margin = np.minimum(_INSIDE, (unknowns.high - unknowns.low) / 4)
    inside = unknowns.low + margin, unknowns.high - margin
    scatter = unknowns.prior.clip(max=2) * rng.standard_normal((restarts, len(unknowns)))
    starts = np.vstack([unknowns.centre, unknowns.centre + scatter]).clip(*inside)
    ends = np.array([_rounds(rough, _first_scans(rough, x), _ROUGHLY, watch)[0] for x in starts])
    if restarts:
        sizes = np.abs(np.nan_to_num(rough.errors(ends), nan=np.inf))
        rough.reweigh(ends[np.median(sizes, axis=1).argmin()])
        ends = ends[np.argsort(_costs(rough, ends))]
    x, sensitivity = _rounds(full, ends[0], _CLOSELY, watch)
    weights = full.typical.copy()
    for reach in (0.3, 0.06):  # slopes through contacts are too ragged for the last few per cent
        for index in unknowns.contact_friction:
            x = _scanned(full, x, np.array([index]), reach)
    full.typical = weights
    return x, sensitivity


def polished(objective: Objective, x: Array, free: Ids, sensitivity: Array) -> Array:
    """The best point near `x` along the coordinates `free`, whose sensitivity is known."""
    return _descend(objective, x, free, _CLOSELY, lambda _: None, sensitivity[:, free])[0]


def evolution(
    objective: Objective, generations: int, seed: int, watch: Watcher
) -> tuple[Array, Array]:
    """Differential evolution with the settings of the supplement's Table 3.

    As is SciPy's default, a local search finishes the job. Returns what `least_squares` does.
    """
    from scipy.optimize import differential_evolution

    unknowns = objective.unknowns
    objective.reweigh(unknowns.centre)

    def costs(population: Array) -> Array:
        # The weights stay those of the unfitted model, so the priors are weakened to match.
        pulls = (population.T - unknowns.centre) / (10 * unknowns.prior)
        return np.sum(objective.misfits(population.T) ** 2, axis=1) + np.sum(pulls**2, axis=1)

    margin = 1e-9 * (unknowns.high - unknowns.low)
    result = differential_evolution(
        costs,
        np.column_stack([unknowns.low, unknowns.high]),
        strategy="best1bin",
        popsize=15,
        mutation=0.5,
        recombination=0.7,
        maxiter=generations,
        x0=unknowns.centre.clip(unknowns.low + margin, unknowns.high - margin),
        seed=seed,
        polish=False,
        vectorized=True,
        updating="deferred",
        callback=lambda intermediate_result: bool(watch(intermediate_result.x)),
    )
    return _rounds(objective, result.x, _CLOSELY, lambda _: None)


def _costs(objective: Objective, points: Array) -> Array:
    return np.sum(objective.residuals(points) ** 2, axis=1)


def _first_scans(objective: Objective, x: Array) -> Array:
    """Periodic motion gives a delay false minima, and friction has no slope while things stick."""
    # Before the rest is fitted, a long delay can hide other errors, so it has to win clearly.
    x = _scanned(objective, x, objective.unknowns.delay, np.inf, 0.5)
    for index in objective.unknowns.contact_friction:
        x = _scanned(objective, x, np.array([index]), 1.0, 0.95)
    return x


def _scanned(objective: Objective, x: Array, chosen: Ids, reach: float, share: float = 1) -> Array:
    """`x` with the best of a few values of the `chosen` coordinates, if that costs `share`."""
    if not len(chosen):
        return x
    unknowns = objective.unknowns
    objective.reweigh(x)
    ends = np.maximum(unknowns.low, x - reach), np.minimum(unknowns.high, x + reach)
    points = np.tile(x, (_VALUES_SCANNED + 1, 1))
    points[1:, chosen] = np.linspace(*ends, _VALUES_SCANNED + 2)[1:-1, chosen]
    costs = _costs(objective, points)
    return points[costs.argmin()] if costs.min() < share * costs[0] else x


def _rounds(
    objective: Objective, x: Array, tolerance: float, watch: Watcher
) -> tuple[Array, Array]:
    objective.reweigh(x)
    for _ in range(_MOST_ROUNDS):
        x, sensitivity = _descend(objective, x, np.arange(len(x)), tolerance, watch)
        weights = objective.typical.copy()
        if objective.reweigh(x) < _SETTLED:
            break
    objective.typical = weights  # those that the sensitivity was weighted with
    return x, sensitivity


def _descend(
    objective: Objective,
    start: Array,
    free: Ids,
    tolerance: float,
    watch: Watcher,
    fixed_sensitivity: Array | None = None,
) -> tuple[Array, Array]:
    """Levenberg-Marquardt, until an iteration gains less than `tolerance` of the cost."""
    unknowns, x = objective.unknowns, start.copy()
    pulls = np.diag(1 / unknowns.prior)[:, free]
    cost, sensitivity = np.inf, np.empty(0)

    def moved(part: Array) -> Array:
        point = start.copy()
        point[free] = part[:, 0]
        return point.clip(unknowns.low, unknowns.high)

    def jacobian(part: Array, residuals: Array) -> Array:
        nonlocal x, cost, sensitivity
        x, before, cost = moved(part), cost, float(np.sum(residuals**2))
        watch(x)
        # Chance alone gains about 1 for each unknown.
        if before - cost < np.clip(len(free) / 3, tolerance * cost, _ROUGHLY * cost):
            raise _Converged
        sensitivity = objective.sensitivity(x) if fixed_sensitivity is None else fixed_sensitivity
        return np.vstack([sensitivity, pulls])

    try:
        part, _ = minimize.least_squares(
            start[free],
            lambda part: objective.residuals(moved(part)[None]).T,
            [unknowns.low[free], unknowns.high[free]],
            jacobian,
            mu_min=0.5,
            mu_max=1e7,
            mu_factor=8.0,
            max_iter=_MOST_ITERATIONS,
            verbose=minimize.Verbosity.SILENT,
        )
    except _Converged:
        return x, sensitivity
    return moved(part[:, None]), sensitivity
