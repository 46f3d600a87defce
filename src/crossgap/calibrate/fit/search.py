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
_SETTLED = 1.5  # typical errors that change by less than this factor need no further round
_INSIDE = 0.1
_DELAYS_TRIED = 8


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
    ends = np.array([_rounds(rough, _best_delay(rough, x), 0.05, watch)[0] for x in starts])
    if restarts:
        sizes = np.abs(np.nan_to_num(rough.errors(ends), nan=np.inf))
        rough.reweigh(ends[np.median(sizes, axis=1).argmin()])
        ends = ends[np.argsort(_costs(rough, ends))]
    return _rounds(full, ends[0], 0.005, watch)


def polished(objective: Objective, x: Array, free: Ids, sensitivity: Array) -> Array:
    """The best point near `x` along the coordinates `free`, whose sensitivity is known."""
    return _descend(objective, x, free, 0.005, lambda _: None, sensitivity[:, free])[0]


def evolution(objective: Objective, generations: int, seed: int, watch: Watcher) -> Array:
    """Differential evolution with the settings of the supplement's Table 3."""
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
    return np.asarray(result.x)


def _costs(objective: Objective, points: Array) -> Array:
    return np.sum(objective.residuals(points) ** 2, axis=1)


def _best_delay(objective: Objective, x: Array) -> Array:
    """`x` with the best of a few delays, since periodic motion gives delay false minima."""
    unknowns = objective.unknowns
    if not len(delay := unknowns.delay):
        return x
    objective.reweigh(x)
    points = np.tile(x, (_DELAYS_TRIED + 1, 1))
    points[1:, delay] = np.linspace(unknowns.low, unknowns.high, _DELAYS_TRIED + 2)[1:-1, delay]
    costs = _costs(objective, points)
    # Before the rest is fitted, a long delay can hide other errors, so it has to win clearly.
    return points[costs.argmin()] if costs.min() < 0.5 * costs[0] else x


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
        if before - cost < tolerance * cost:
            raise _Converged
        sensitivity = (
            objective.sensitivity(x, free) if fixed_sensitivity is None else fixed_sensitivity
        )
        return np.vstack([sensitivity, pulls])

    try:
        part, _ = minimize.least_squares(
            start[free],
            lambda part: objective.residuals(moved(part)[None]).T,
            [unknowns.low[free], unknowns.high[free]],
            jacobian,
            mu_min=0.1,
            mu_max=1e7,
            mu_factor=4.0,
            max_iter=_MOST_ITERATIONS,
            verbose=minimize.Verbosity.SILENT,
        )
    except _Converged:
        return x, sensitivity
    return moved(part[:, None]), sensitivity
