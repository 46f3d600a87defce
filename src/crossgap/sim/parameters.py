"""Every quantity that a regime can vary, as named columns of one table with a row a simulation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from crossgap.arrays import Array, Ids
from crossgap.errors import CrossgapError, unknown_name
from crossgap.sim.ranges import Range, matching

Group = Literal["forces", "sensing", "dynamics"]
TINY = float(np.finfo(float).tiny)
"""As a `minimum`, means "above zero"."""


@dataclass(eq=False)
class Field:
    """Parameters of one kind, such as every joint's damping.

    Attributes:
        names: a name for each column; a vector's name is repeated for each of its elements.
        nominal: (columns,), or one number for all.
        group: which built-in regimes vary it.
        minimum: the lowest valid value.
        maximum: the highest valid value.
        write: copies the rows `ids` of `values` into the MuJoCo batch, if MuJoCo needs them.
        rederive: whether MuJoCo's derived constants depend on it.
        refusals: why some names, by name, cannot be varied.
        values: (simulations, columns) current values, set by `Parameters`.
        varied: whether the regime varies or replaces any column, set by `Parameters`.
    """

    names: Sequence[str]
    nominal: ArrayLike = 0.0
    group: Group = "dynamics"
    minimum: float = 0.0
    maximum: float = np.inf
    write: Callable[[Ids], None] | None = None
    rederive: bool = False
    refusals: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        self.values = np.empty((0, len(self.names)))
        self.varied = False


@dataclass(frozen=True)
class _Draw:
    range: Range
    columns: Ids
    levels: slice


class Parameters:
    """The table of all parameters.

    Attributes:
        names: the name of each column.
        nominal: (columns,) the model's own values, or the regime's `base`.
        values: (simulations, columns) the values of each simulation's current episode.
        varied: the columns that the regime varies.
    """

    def __init__(self, fields: Iterable[Field], count: int) -> None:
        self._fields = list(fields)
        self.names = [name for field in self._fields for name in field.names]
        self.nominal = np.concatenate(
            [np.broadcast_to(np.asarray(f.nominal, float), len(f.names)) for f in self._fields]
        )
        self.nominal.flags.writeable = False
        self.values = np.tile(self.nominal, (count, 1))
        self._columns: dict[str, list[int]] = {}
        for column, name in enumerate(self.names):
            self._columns.setdefault(name, []).append(column)
        self._field_of = {name: field for field in self._fields for name in field.names}
        start = 0
        for field in self._fields:
            field.values = self.values[:, start : start + len(field.names)]
            start += len(field.names)
        self._matches: dict[str, Ids] = {}
        self._draws: list[_Draw] = []
        self._level_count = 0
        self.varied = np.empty(0, np.intp)

    def __getitem__(self, name: str) -> Array:
        """The current values of the parameters that `name` matches, (simulations, elements)."""
        return self.values[:, self.columns(name)]

    def named(self, pattern: str) -> list[str]:
        """The names that `pattern` matches; at least one."""
        names = matching(pattern, self._columns)
        if not names:
            raise unknown_name("parameter", pattern, self._columns)
        return names

    def columns(self, pattern: str) -> Ids:
        """The columns of the parameters that `pattern` matches."""
        if pattern not in self._matches:
            columns = [column for name in self.named(pattern) for column in self._columns[name]]
            self._matches[pattern] = np.array(columns)
        return self._matches[pattern]

    def group(self, pattern: str) -> Group:
        """The group of the first parameter that `pattern` matches."""
        return self._field_of[self.named(pattern)[0]].group

    def owners(self, ranges: Mapping[str, Range]) -> dict[str, str]:
        """For each varied parameter, the pattern that draws it: the last one that matches."""
        return {name: pattern for pattern in ranges for name in self.named(pattern)}

    def rebase(self, values: Mapping[str, Sequence[float]]) -> None:
        """Replace nominal values, by name or pattern. Called once, before `vary`."""
        self.nominal = self.nominal.copy()
        for pattern, value in values.items():
            for name in self.named(pattern):
                self.assign(self.nominal, name, value)
                self._field_of[name].varied = True
        self.nominal.flags.writeable = False

    def assign(self, row: Array, name: str, value: Sequence[float]) -> None:
        """Write a valid value, for all of a parameter's elements or for each, into a table row."""
        columns = self._columns[name]
        if len(value) not in (1, len(columns)):
            raise CrossgapError(f"{name} has {len(columns)} elements, not {len(value)}")
        self._check(name, np.array(value), "its value is")
        row[columns] = value

    def limits(self, name: str) -> tuple[float, float]:
        """The lowest and highest valid values of a parameter."""
        return self._field_of[name].minimum, self._field_of[name].maximum

    def vary(self, ranges: Mapping[str, Range]) -> None:
        """Draw from `ranges` at every later reset. Called once."""
        columns_of: dict[str, list[int]] = {}
        for name, pattern in self.owners(ranges).items():
            spread, nominal = ranges[pattern], self.nominal[self._columns[name]]
            ends = np.concatenate([spread.applied(end, nominal) for end in spread.ends])
            self._check(name, ends, "its range reaches")
            self._field_of[name].varied = True
            columns_of.setdefault(pattern, []).extend(self._columns[name])
        # Independent draws from equal ranges are merged, so a reset's cost follows the number of
        # distinct ranges and not the size of the robot.
        merged: dict[tuple[Range, str], list[int]] = {}
        for pattern, columns in columns_of.items():
            spread = ranges[pattern]
            merged.setdefault((spread, pattern if spread.shared else ""), []).extend(columns)
        for (spread, _), columns in merged.items():
            stop = self._level_count + (1 if spread.shared else len(columns))
            self._draws.append(_Draw(spread, np.array(columns), slice(self._level_count, stop)))
            self._level_count = stop
        self.varied = np.array(sorted(c for cs in columns_of.values() for c in cs), np.intp)

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """(count, columns) fresh values, always derived from the nominal ones."""
        levels = rng.random((count, self._level_count))
        values = np.tile(self.nominal, (count, 1))
        for draw in self._draws:
            drawn = draw.range.quantile(levels[:, draw.levels])
            values[:, draw.columns] = draw.range.applied(drawn, self.nominal[draw.columns])
        return values

    def extremes(self) -> tuple[Array, Array]:
        """The lowest and highest value of each column."""
        ends = np.tile(self.nominal, (2, 1))
        for draw in self._draws:
            drawn = np.array(draw.range.ends)[:, None]
            ends[:, draw.columns] = draw.range.applied(drawn, self.nominal[draw.columns])
        return ends.min(axis=0), ends.max(axis=0)

    def write(self, ids: Ids) -> bool:
        """Copy the rows `ids` into the batch. Returns whether constants must be rederived."""
        varied = [field for field in self._fields if field.varied]
        for write in dict.fromkeys(field.write for field in varied if field.write):
            write(ids)
        return any(field.rederive for field in varied)

    def _check(self, name: str, ends: Array, wording: str) -> None:
        field = self._field_of[name]
        if field.refusals and name in field.refusals:
            raise CrossgapError(f"{name} cannot be varied: {field.refusals[name]}")
        if ends.min() < field.minimum:
            bound = "above 0" if field.minimum == TINY else f"at least {field.minimum:g}"
            raise CrossgapError(f"{name} must be {bound}, but {wording} {ends.min():g}")
        if ends.max() > field.maximum:
            raise CrossgapError(
                f"{name} must be at most {field.maximum:g}, but {wording} {ends.max():g}"
            )
