"""How badly a candidate replays the logs."""

import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.fit.unknowns import Unknowns
from crossgap.calibrate.logs.windows import Windows
from crossgap.calibrate.replay import Replay
from crossgap.calibrate.settings import Settings
from crossgap.calibrate.subject import FREE
from crossgap.errors import CrossgapError
from crossgap.sim.ranges import matching

STEP = 1e-4
"""Of finite differences."""
ROUGH_STEP = 0.01
"""Sees the trend where friction or the solver makes the errors ragged."""
_CONTACT_STEP = 0.05  # a free body rattles on its contacts, so only a long step shows the trend
_NEARBY = 0.1  # slopes serve until some coordinate has moved this far
_MEMORY = 0.5  # s; errors further apart are taken as independent
_SAMPLES = 25  # compared in that time, at most
_FAILURE = 1e6  # the error of a window that blew up, in typical ones
_MOST_NUMBERS = 10_000_000


class Objective:
    """Weighted errors in some windows, followed by the pull of the priors.

    Neighbouring errors are far from independent, so half a second of a signal weighs as much as
    one observation whose standard deviation is that signal's `typical` error.

    Attributes:
        window: for each error, the window that it is from.
        typical: (nq + nv,) set by `reweigh`.
    """

    def __init__(
        self, replay: Replay, unknowns: Unknowns, windows: Windows, settings: Settings, step: float
    ) -> None:
        self._replay, self.unknowns, self._step = replay, unknowns, step
        self._outlier, observations = settings.outlier, max(settings.window / _MEMORY, 1)
        self.windows = windows = windows.thinned(round(_SAMPLES * observations))
        signals = replay.robot.signals
        chosen = [any(matching(p, [s.name]) for p in settings.compare) for s in signals]
        self._compared = ~np.isnan(windows.targets)
        self._compared &= np.repeat(chosen, [len(signal.columns) for signal in signals])
        if not self._compared.any():
            raise CrossgapError(f"compare = {list(settings.compare)} matches no logged signal")
        self.window, _, self._cell = np.nonzero(self._compared)
        free = [s.cells.start for s in signals if replay.robot.model.jnt_type[s.joint] == FREE]
        self._in_contact: Array = np.isfinite(windows.targets[:, 0, free]).sum(axis=1) > 0
        self._targets = windows.targets[self._compared]
        self._share = np.sqrt(observations / windows.rows.shape[1])
        self._latest = np.empty(0), np.empty(0)
        self._sloped_at = np.full(len(unknowns), np.inf)
        self.typical = np.ones(windows.targets.shape[2])

    def errors(self, x: Array) -> Array:
        """(points, errors) simulated minus logged, for (points, unknowns); NaN after a blow-up."""
        if np.array_equal(x, self._latest[0]):
            return self._latest[1]
        errors = self._replayed(x, x)
        if len(x) == 1:
            self._latest = x.copy(), errors
        return errors

    def reweigh(self, x: Array) -> float:
        """Take each signal's error at `x` as typical. Returns the factor by which these moved."""
        sizes, before = np.abs(self.errors(x[None])[0]), self.typical.copy()
        kinds: dict[tuple[str, int], list[int]] = {}
        for signal in self._replay.robot.signals:
            cells = [c for c in range(signal.cells.start, signal.cells.stop) if c in self._cell]
            kinds.setdefault((signal.unit, len(signal.columns)), []).extend(cells)
        for cells in filter(None, kinds.values()):
            own = np.array([_typical(sizes[self._cell == cell]) for cell in cells])
            motion = max(self._targets[self._cell == cell].std() for cell in cells)
            # A joint that hardly moves is not for that reason measured better than the others.
            self.typical[cells] = own.clip(max(0.5 * np.sqrt(np.mean(own**2)), 1e-4 * motion, 1e-7))
        return float(np.exp(np.abs(np.log(self.typical / before)).max()))

    def misfits(self, x: Array) -> Array:
        """(points, errors) weighted errors."""
        return self._weighted(self.errors(x))

    def residuals(self, x: Array) -> Array:
        """(points, errors + unknowns): the cost is half their sum of squares."""
        return np.hstack([self.misfits(x), (x - self.unknowns.centre) / self.unknowns.prior])

    def sensitivity(self, x: Array) -> Array:
        """(errors, unknowns) derivatives of `misfits`. A window that blew up has none."""
        here = self.errors(x[None])[0]
        if np.abs(x - self._sloped_at).max() > _NEARBY:
            self._sloped_at, self._slopes = x.copy(), self._differences(x, here)
        typical = self.typical[self._cell]
        softening = np.hypot(1, np.nan_to_num(here) / (self._outlier * typical))
        return (self._slopes * (self._share / (typical * softening))).T

    def _differences(self, x: Array, here: Array) -> Array:
        low, high = self.unknowns.low, self.unknowns.high
        steps = np.minimum([[self._step], [_CONTACT_STEP]], (high - low) / 2)
        steps = np.where(x + steps > high, -steps, steps)
        slopes = self._replayed(*(x + np.diag(each) for each in steps)) - here
        slopes /= steps[self._in_contact[self.window].astype(int)].T
        return np.nan_to_num(slopes, copy=False)

    def _replayed(self, x: Array, x_in_contact: Array) -> Array:
        count, parts = len(self.windows), []
        calls = -(-len(x) // max(_MOST_NUMBERS // self._compared.size, 1))
        for points in np.array_split(np.arange(len(x)), calls):
            smooth, rough = (self.unknowns.rows(each[points]) for each in (x, x_in_contact))
            values = smooth[:, self.windows.log]
            values[:, self._in_contact] = rough[:, self.windows.log[self._in_contact]]
            which = np.tile(np.arange(count), len(points))
            states = self._replay.run(values.reshape(len(which), -1), self.windows, which)
            parts.append(states.reshape(len(points), -1)[:, self._compared.ravel()] - self._targets)
        return np.concatenate(parts)

    def _weighted(self, errors: Array) -> Array:
        scaled = np.nan_to_num(errors / self.typical[self._cell], nan=_FAILURE)
        return (
            self._share
            * self._outlier
            * np.arcsinh(scaled.clip(-_FAILURE, _FAILURE) / self._outlier)
        )


def _typical(sizes: Array) -> float:
    """An RMS that a few wild values do not decide."""
    sizes = sizes[np.isfinite(sizes)]
    if not len(sizes):
        return 1.0
    return float(np.sqrt(np.mean(sizes.clip(max=np.quantile(sizes, 0.95)) ** 2)))
