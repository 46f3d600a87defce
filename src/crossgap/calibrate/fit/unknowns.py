"""The numbers that a search moves, and the parameter values that they stand for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.calibrate.fit.scales import Scales
from crossgap.calibrate.settings import Fitted
from crossgap.errors import CrossgapError
from crossgap.sim.parameters import Parameters

_POSITIVE = ("mass", "inertia", "density", "size", "strength", "kp", "period")
_PRIORS = {"mass": 0.5, "com": 1.0, "inertia": 1.0, "strength": 1.0, "delay": 5.0}
_USUAL_PRIOR = 2.0


@dataclass(frozen=True)
class Unknown:
    """One number to fit.

    Attributes:
        name: the parameter, or the pattern of those that share it.
        element: its index within a vector parameter.
        log: the index of the log that it belongs to, or None for all.
        columns: of the parameter table.
        nominal: the model's value.
        low: the lowest value.
        high: the highest value.
        unit: below this size the search moves the value by steps, and above it by factors.
        signed: whether it can be negative; then it is always moved by steps of `unit`.
        prior: how far `nominal` is likely to be off, in the search's coordinate.
    """

    name: str
    element: int | None
    log: int | None
    columns: Ids
    nominal: float
    low: float
    high: float
    unit: float
    signed: bool
    prior: float


class Unknowns:
    """A point `x` has one coordinate for each unknown, scaled so that 1 is a large change.

    Args:
        table: the parameters.
        choices: what to fit, by pattern; the last pattern that matches a parameter wins.
        scales: for parameters whose own value gives no scale.
        fitted_logs: the logs that get their own value of a `per_log` parameter.
        known: (logs, columns) each log's known settings; NaN where the model's hold.

    Attributes:
        low: (unknowns,) the lower bounds of x.
        high: the upper bounds.
        centre: the model's values, within the bounds.
        prior: the standard deviation of the pull towards `centre`.
    """

    def __init__(
        self,
        table: Parameters,
        choices: Mapping[str, Fitted],
        scales: Scales,
        fitted_logs: Sequence[int],
        known: Array,
    ) -> None:
        self._table, self._known = table, known
        owners = {name: pattern for pattern in choices for name in table.named(pattern)}
        self.all: list[Unknown] = []
        for pattern, choice in choices.items():
            names = [name for name in table.named(pattern) if owners[name] == pattern]
            logs: Sequence[int | None] = fitted_logs if choice.per_log else [None]
            groups = [names] if choice.shared and names else [[name] for name in names]
            for group in groups if choice.fit else []:
                label = pattern if len(group) > 1 else group[0]
                self.all += _unknowns(table, label, group, choice, scales, logs)
        if not self.all:
            raise CrossgapError("[parameters] leaves nothing to fit")
        for unknown in self.all:
            if not np.isnan(known[:, unknown.columns]).all():
                raise CrossgapError(f"{unknown.name} cannot both be fitted and be set under [logs]")
        self._unit, self._signed, self.prior, nominal, low, high = (
            np.array([getattr(unknown, key) for unknown in self.all])
            for key in ("unit", "signed", "prior", "nominal", "low", "high")
        )
        self.low, self.high = self.point(low), self.point(high)
        self.centre = self.point(nominal).clip(self.low, self.high)

    def __len__(self) -> int:
        return len(self.all)

    @property
    def delay(self) -> Ids:
        """The coordinates that are the command delay."""
        return np.flatnonzero([unknown.name == "action.delay" for unknown in self.all])

    @property
    def contact_friction(self) -> Ids:
        """The coordinates that are sliding friction."""
        return np.flatnonzero([unknown.name.endswith(".friction") for unknown in self.all])

    def point(self, values: Array) -> Array:
        """The coordinates of (..., unknowns) values."""
        return np.where(self._signed, values / self._unit, np.arcsinh(values / self._unit))

    def values(self, x: Array) -> Array:
        """The inverse of `point`."""
        return self._unit * np.where(self._signed, x, np.sinh(np.where(self._signed, 0, x)))

    def rows(self, x: Array) -> Array:
        """(points, logs + 1, columns) parameter values for (points, unknowns) coordinates.

        The last row is the model's: it has no log's settings, and the mean of what differs per log.
        """
        values = self.values(x)
        base = np.tile(self._table.nominal, (len(x), 1))
        alike: dict[tuple[int, ...], list[int]] = {}
        for index, unknown in enumerate(self.all):
            alike.setdefault(tuple(unknown.columns), []).append(index)
        for columns, indices in alike.items():
            base[:, columns] = values[:, indices].mean(axis=1, keepdims=True)
        rows = np.repeat(base[:, None], len(self._known) + 1, axis=1)
        rows[:, :-1] = np.where(np.isnan(self._known), rows[:, :-1], self._known)
        for index, unknown in enumerate(self.all):
            if unknown.log is not None:
                rows[:, unknown.log, unknown.columns] = values[:, index, None]
        return rows


def _unknowns(
    table: Parameters,
    label: str,
    names: list[str],
    choice: Fitted,
    scales: Scales,
    logs: Sequence[int | None],
) -> list[Unknown]:
    name, kind = names[0], names[0].rpartition(".")[2]
    columns = table.columns(name)
    if table.group(name) != "dynamics" or (
        name.startswith(("action.", "loop.")) and kind != "delay"
    ):
        raise CrossgapError(f"{name} is random, so it is measured after the fit and not fitted")
    least, most = table.limits(name)
    scale = scales.of(name, table.nominal[columns])
    size = len(table.columns(name))
    elements = sorted(set(choice.elements or range(size)))
    if elements[-1] >= size:
        raise CrossgapError(f"{name} has {size} elements, so none is number {elements[-1]}")
    groups: dict[int | None, Ids] = {element: columns[[element]] for element in elements}
    if choice.shared or size == 1:
        groups = {None: np.concatenate([table.columns(each)[elements] for each in names])}
    unknowns = []
    for element, group in groups.items():
        nominal, signed = float(table.nominal[group].mean()), least < 0
        bounds = choice.range and np.array(choice.range)
        if bounds is not None and choice.mode != "set":
            bounds = bounds * nominal if choice.mode == "scale" else bounds + nominal
        reach = 0.0 if bounds is None else 0.02 * float(np.ptp(bounds))
        unit = (scale if signed else max(scale, nominal)) or abs(nominal) or reach or 1.0
        if signed:
            usual = nominal - 10 * unit, nominal + 10 * unit
        elif kind in _POSITIVE and nominal > 0:
            usual, unit = (nominal / 100, nominal * 100), nominal / 100
        else:
            usual = 0.0, 1000 * unit
        low, high = np.clip(usual if bounds is None else np.sort(bounds), least, most)
        if bounds is not None and (bounds.min() < min(least, 0) or low >= high):
            raise CrossgapError(
                f"{name} cannot be fitted between {bounds.min():g} and {bounds.max():g}: "
                f"the model has {nominal:g}, and valid values start at {min(least, 0):g}"
            )
        for each in names:
            table.assign(table.nominal.copy(), each, [high])  # raises if it cannot be varied
        if least > 0:
            low = max(low, min(usual[0], high / 100))
        prior = _PRIORS.get(kind, _USUAL_PRIOR)
        if choice.prior:
            prior = choice.prior / (unit if signed else float(np.hypot(unit, nominal)))
        unknowns += [
            Unknown(label, element, log, group, nominal, low, high, unit, signed, prior)
            for log in logs
        ]
    return unknowns
