"""Finding a robot's signals among a table's columns, by name and in SI units."""

from collections.abc import Mapping, Sequence

import numpy as np

from crossgap.arrays import Array
from crossgap.calibrate.logs import units
from crossgap.calibrate.logs.table import Table, split_unit
from crossgap.calibrate.settings import Column
from crossgap.calibrate.subject import Robot
from crossgap.errors import CrossgapError, unknown_name
from crossgap.runtime.log import column_names
from crossgap.sim.ranges import matching


def time_names(columns: Mapping[str, Column]) -> list[str]:
    """What the logs may call their time."""
    name = columns.get("time", Column()).name
    return [name] if name else ["time", "timestamp"]


def expanded(columns: Mapping[str, Column], robot: Robot) -> dict[str, Column]:
    """`columns` by name instead of by pattern. Later patterns add to earlier ones."""
    known = ["time", *(column for signal in robot.signals for column in signal.columns)]
    known += [f"{name}.{kind}" for name in robot.commands for kind in ("cmd", "off", "enabled")]
    known += [column for name, size in robot.extras.items() for column in column_names(name, size)]
    result: dict[str, Column] = {}
    for pattern, column in columns.items():
        if not (names := matching(pattern, known)):
            raise CrossgapError(f"[columns]: {unknown_name('signal', pattern, known)}")
        for name in names:
            given = column.model_dump(exclude_unset=True)
            result[name] = result.get(name, Column()).model_copy(update=given)
    return result


class Binding:
    """Reads signals from a table, and remembers where each came from.

    Attributes:
        stated: the signals whose unit the user or the file stated.
    """

    def __init__(self, table: Table, columns: Mapping[str, Column]) -> None:
        self.table, self._columns = table, columns
        self._sources: dict[str, int] = {}
        self.stated: set[str] = set()

    def optional(self, name: str, unit: str = "", aliases: Sequence[str] = ()) -> Array | None:
        """(rows,) values of the signal `name` in the SI `unit`, or None if it was not logged."""
        table, column = self.table, self._columns.get(name, Column())
        if column.value is not None:
            return np.full(len(table.rows), column.value)
        index = table.find([column.name] if column.name else [name, *aliases], bool(column.name))
        if index is None:
            if column.name:
                raise self.missing(name)
            return None
        self._sources[name] = index
        values = table.numbers(index)
        if len(values) != len(table.rows):
            cause = f"it has {len(values)} rows, and other columns have {len(table.rows)}"
            raise table.fault(index, len(values), cause)
        if np.isnan(values).all():
            return None
        return values * self._factor(name, unit, column) * column.scale + column.offset

    def required(self, name: str, unit: str = "", aliases: Sequence[str] = ()) -> Array:
        """As `optional`, but a missing signal is an error."""
        values = self.optional(name, unit, aliases)
        if values is None:
            raise self.missing(name)
        return values

    def missing(self, name: str) -> CrossgapError:
        """The error for a signal that the table lacks."""
        if name in self._sources:
            return self.fault(name, 0, "it is empty from here to the end")
        wanted = self._columns.get(name, Column()).name or name
        error = unknown_name("column", wanted, self.table.headings)
        return CrossgapError(
            f"{self.table.path}: the header is missing a column for {name}: {error}. "
            "Other names go under [columns] in calibrate.toml"
        )

    def fault(self, name: str, index: int, cause: str) -> CrossgapError:
        """An error about one value of a signal."""
        if name not in self._sources:
            return CrossgapError(f"{self.table.path}, {name}: {cause}")
        return self.table.fault(self._sources[name], index, cause)

    def _factor(self, name: str, unit: str, column: Column) -> float:
        given = column.unit or split_unit(self.table.headings[self._sources[name]])[1]
        if given or column.scale != 1:
            self.stated.add(name)
        if given is None:
            return 1.0
        factors = units.FACTORS.get(unit, units.ANY_UNIT)
        if given.lower() not in factors and (unit or column.unit):
            raise self.fault(name, 0, str(unknown_name("unit", given, factors)))
        return factors.get(given.lower(), 1.0)
