"""Regimes: plain data that says how training varies the simulator."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, field_validator

from crossgap.errors import CrossgapError, unknown_name, validated
from crossgap.sim.parameters import Group, Parameters
from crossgap.sim.ranges import Range

BUILT_IN: dict[str, tuple[Group, ...]] = {
    "nr": (),
    "dr": ("sensing", "dynamics"),
    "rfi": ("forces",),
    "rfi+": ("forces", "sensing"),
    "erfi": ("forces",),
}
_LARGEST_FILE = 1_000_000


class Regime(BaseModel):
    """Ranges by parameter name or pattern, on top of those of the built-in regimes it extends.

    Where several patterns match a parameter, the last one wins.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = "custom"
    extends: tuple[str, ...] = ()
    parameters: dict[str, Range] = {}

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

    def resolved(self, task_ranges: Mapping[str, Range], parameters: Parameters) -> Self:
        """The same regime with every range spelled out, given those that the task declares."""
        groups = {group for name in self.extends for group in BUILT_IN[name]}
        ranges = {
            pattern: spread
            for pattern, spread in task_ranges.items()
            if parameters.group(pattern) in groups and pattern not in self.parameters
        }
        if "erfi" in self.extends and "forces.constant" not in self.parameters:
            ranges["forces.constant"] = Range(values=(0, 1))
        return self.model_copy(update={"extends": (), "parameters": ranges | self.parameters})

    @classmethod
    def _read(cls, path: Path) -> "Regime":
        if path.stat().st_size > _LARGEST_FILE:
            raise CrossgapError(f"{path}: a regime file may be at most {_LARGEST_FILE:,} bytes")
        try:
            data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            tables = data.get("parameters", {})
            if isinstance(tables, dict):
                data["parameters"] = _ranges(tables, "", path)
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise CrossgapError(f"{path} is not valid TOML in UTF-8: {error}") from None
        if not data["parameters"] and "extends" not in data:
            validated(cls, data, str(path))
            raise CrossgapError(f"{path} has neither `extends` nor [parameters]")
        return validated(cls, {"name": path.stem} | data, str(path))


def _ranges(tables: dict[str, Any], prefix: str, path: Path) -> dict[str, Range]:
    """Ranges by dotted name, whether the file quotes names or lets TOML nest them."""
    ranges: dict[str, Range] = {}
    for key, table in tables.items():
        name = prefix + key
        if not isinstance(table, dict):
            raise CrossgapError(f"{path}: {name} must be a table, such as {{ range = [0.5, 2] }}")
        if table and all(isinstance(value, dict) for value in table.values()):
            ranges |= _ranges(table, f"{name}.", path)
        else:
            ranges[name] = validated(Range, table, f"{path}: {name}")
    return ranges
