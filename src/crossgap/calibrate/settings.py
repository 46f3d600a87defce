"""The choices that `calibrate.toml` makes."""

import difflib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, model_validator

from crossgap.errors import CrossgapError, validated
from crossgap.toml_files import dotted, read_toml

_ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Positive = Annotated[FiniteFloat, Field(gt=0)]


class Column(BaseModel):
    """Where a signal is in the logs. Its value is the cell in SI units × `scale` + `offset`.

    Attributes:
        name: the logs' name for it, if that is not crossgap's.
        unit: of the cells.
        value: a constant, for a command that was not logged.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str | None = None
    unit: str | None = None
    scale: FiniteFloat = 1.0
    offset: FiniteFloat = 0.0
    value: FiniteFloat | None = None


class Fitted(BaseModel):
    """How to fit the parameters that one pattern names.

    Attributes:
        range: the lowest and highest value; by default, far on either side of the model's.
        mode: whether `range` holds values, factors on the model's value or additions to it.
        prior: how far the model's value is likely to be off, in the parameter's unit.
        elements: those of a vector to fit, counted from 0; by default, all.
        shared: one value for everything that the pattern names.
        per_log: one value for each log.
        fit: false takes parameters out of an earlier pattern.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    range: tuple[FiniteFloat, FiniteFloat] | None = None
    mode: Annotated[Literal["set", "scale", "add"], _ANY_CASE] = "set"
    prior: Positive | None = None
    elements: tuple[Annotated[int, Field(ge=0)], ...] | None = None
    shared: bool = False
    per_log: bool = False
    fit: bool = True

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError(f"the range {list(self.range)} must go from low to high")
        return self


class Settings(BaseModel):
    """See docs/calibration.md. Paths in a file are relative to that file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Literal[1] = 1
    model: str | None = None
    task: str | None = None
    control_period: Positive | None = None
    window: Annotated[Positive, Field(le=60)] = 0.5
    hold_out: Annotated[Literal["auto", "logs", "parts"], _ANY_CASE] = "auto"
    optimizer: Annotated[Literal["least-squares", "de"], _ANY_CASE] = "least-squares"
    restarts: Annotated[int, Field(ge=0, le=1000)] = 0
    generations: Annotated[int, Field(ge=1)] = 2000
    seed: Annotated[int, Field(ge=0)] = 0
    compare: Annotated[tuple[str, ...], Field(min_length=1)] = ("*",)
    outlier: Positive = 4.0
    unlogged: tuple[str, ...] = ()
    columns: dict[str, Column] = {}
    parameters: dict[str, Fitted] = {}
    logs: dict[str, dict[str, FiniteFloat | tuple[FiniteFloat, ...]]] = {}


def read_settings(path: Path) -> Settings:
    """The settings in a TOML file."""
    data = read_toml(path, "calibration")
    for section, kind in (("columns", Column), ("parameters", Fitted)):
        if isinstance(data.get(section), dict):
            entries = dotted(data[section], _is_entry)
            data[section] = {
                name: validated(kind, _spelled_out(entry, kind), f"{path}: {name}")
                for name, entry in entries.items()
            }
    if isinstance(data.get("logs"), dict):
        data["logs"] = {
            pattern: dotted(table) if isinstance(table, dict) else table
            for pattern, table in data["logs"].items()
        }
    settings = validated(Settings, data, str(path))
    if (settings.model is None) == (settings.task is None):
        raise CrossgapError(f'{path} must have either model = "robot.xml" or task = "NAME"')
    if settings.model:
        return settings.model_copy(update={"model": str(path.parent / settings.model)})
    if ".py" in str(settings.task):
        return settings.model_copy(update={"task": str(path.parent / str(settings.task))})
    return settings


def _is_entry(table: dict[str, Any]) -> bool:
    """Whether a table has an entry's keys, right or misspelt, instead of the rest of a name."""
    keys = [*Column.model_fields, *Fitted.model_fields]
    if not isinstance(table.get("offset"), int | float):  # also the last word of a parameter
        keys.remove("offset")
    plain = [key for key, value in table.items() if not isinstance(value, dict)]
    return any(difflib.get_close_matches(key, keys, cutoff=0.8) for key in plain)


def _spelled_out(entry: Any, kind: type) -> Any:
    """A column may be given as just its name, and a parameter as just its range."""
    if kind is Column and isinstance(entry, str):
        return {"name": entry}
    return {"range": entry} if kind is Fitted and isinstance(entry, list) else entry
