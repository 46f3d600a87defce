"""Regimes: plain data that says how training varies the simulator."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat, field_validator

from crossgap.errors import CrossgapError, unknown_name, validated
from crossgap.sim.fitted import read_fitted
from crossgap.sim.parameters import Group, Parameters
from crossgap.sim.ranges import Range, matching
from crossgap.toml_files import dotted, holds_values, read_toml

BUILT_IN: dict[str, tuple[Group, ...]] = {
    "nr": (),
    "dr": ("sensing", "dynamics"),
    "rfi": ("forces",),
    "rfi+": ("forces", "sensing"),
    "erfi": ("forces",),
    "moderate": (),  # all the suggested ranges, in place of the task's own
}
FORMAT_VERSION = 1


class Regime(BaseModel):
    """Ranges by parameter name or pattern, on top of those of the built-in regimes it extends.

    Where several patterns match a parameter, the last one wins.

    Attributes:
        model: the dynamics of a fitted model, which replace the task's. A file names an MJCF file.
        base: nominal values by parameter name or pattern, which replace those of the task and of
            `model`. Ranges are drawn around them.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: int = FORMAT_VERSION
    name: str = "custom"
    extends: tuple[str, ...] = ()
    model: dict[str, tuple[FiniteFloat, ...]] = {}
    base: dict[str, tuple[FiniteFloat, ...]] = {}
    parameters: dict[str, Range] = {}

    @field_validator("format_version")
    @classmethod
    def _readable(cls, value: int) -> int:
        if value > FORMAT_VERSION:
            raise ValueError(f"this crossgap reads up to {FORMAT_VERSION}: upgrade crossgap")
        return value

    @field_validator("base", mode="before")
    @classmethod
    def _single_numbers(cls, base: Any) -> Any:
        if not isinstance(base, dict):
            return base
        return {name: [v] if isinstance(v, int | float) else v for name, v in base.items()}

    @field_validator("extends", mode="before")
    @classmethod
    def _built_in_names(cls, value: Any) -> Any:
        names = [
            str(name).lower() for name in (value if isinstance(value, list | tuple) else [value])
        ]
        for name in names:
            if name not in BUILT_IN:
                raise ValueError(str(unknown_name("regime", name, BUILT_IN)))
        return names

    @classmethod
    def load(cls, source: "str | Path | Regime") -> "Regime":
        """A built-in regime by name, or one from a TOML file."""
        if isinstance(source, Regime):
            return source
        name = str(source).lower()
        if name in BUILT_IN:
            return cls(name=name, extends=(name,))
        if Path(source).is_file():
            return cls._read(Path(source))
        if name.endswith(".toml"):
            raise CrossgapError(f"there is no regime file {source}")
        raise CrossgapError(f"{unknown_name('regime', str(source), BUILT_IN)}, or give a TOML file")

    def resolved(
        self, suggested: Mapping[str, Range], declared: Mapping[str, Range], parameters: Parameters
    ) -> Self:
        """The same regime with every range spelled out, given those that the task declares."""
        groups = {group for name in self.extends for group in BUILT_IN[name]}
        ranges = dict(suggested) if "moderate" in self.extends else {}
        ranges |= {key: r for key, r in declared.items() if parameters.group(key) in groups}
        if {"erfi", "moderate"} & set(self.extends):
            ranges["forces.constant"] = Range(values=(0, 1))
        ranges = {key: r for key, r in ranges.items() if key not in self.parameters}
        ranges |= self.parameters
        # A fitted regime describes every logged sensor, and a task need not read them all.
        sensors = matching("sensor.*", ranges) if self.model else []
        unread = [name for name in sensors if not matching(name, parameters.names)]
        if unread and len(unread) == len(sensors):
            warnings.warn(
                f"regime {self.name} names none of the task's sensors, only such as {unread[0]}",
                stacklevel=2,
            )
        ranges = {name: spread for name, spread in ranges.items() if name not in unread}
        return self.model_copy(update={"extends": (), "parameters": ranges})

    def longest_delay(self) -> float | None:
        """The longest `action.delay` (s) that it states, or None if `base` has none."""
        if "action.delay" not in self.base:
            return None
        delay = np.array(self.base["action.delay"])
        spreads = [r for name, r in self.parameters.items() if matching(name, ["action.delay"])]
        return float(np.max([delay, *(r.applied(r.ends[1], delay) for r in spreads)], initial=0))

    @classmethod
    def _read(cls, path: Path) -> "Regime":
        data = read_toml(path, "regime")
        if isinstance(data.get("parameters"), dict):
            tables = dotted(data["parameters"], holds_values)
            data["parameters"] = {name: _range(name, tables[name], path) for name in tables}
        if isinstance(data.get("base"), dict):
            data["base"] = dotted(data["base"])
        delay = None
        if isinstance(data.get("model"), str):
            data["model"], delay = read_fitted(path.parent / data["model"])
        regime = validated(cls, {"name": path.stem} | data, str(path))
        if "extends" not in data and regime == cls(name=regime.name):
            raise CrossgapError(f"{path} has neither `extends` nor [parameters]")
        if delay is None:
            return regime
        return regime.model_copy(update={"base": {"action.delay": (delay,)} | regime.base})


def _range(name: str, table: Any, path: Path) -> Range:
    if not isinstance(table, dict):
        raise CrossgapError(f"{path}: {name} must be a table, such as {{ range = [0.5, 2] }}")
    return validated(Range, table, f"{path}: {name}")
