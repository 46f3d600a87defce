"""The rules that every command and every reading must keep."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from crossgap.arrays import Array
from crossgap.deploy.guard import Halt
from crossgap.errors import CrossgapError, lookup, unknown_name, validated
from crossgap.runtime.metadata import Metadata
from crossgap.runtime.policy import listed
from crossgap.toml_files import dotted, holds_values, read_toml

_PATIENCE = 1.5  # control periods


class OutOfBounds(Halt):
    """A measurement left its bounds."""


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if not ends[0] < ends[1]:
        raise ValueError(f"{list(ends)} must go from low to high")
    return ends


_Ends = Annotated[tuple[float, float], AfterValidator(_ordered)]
_Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class CommandLimit(BaseModel):
    """A narrower `range` for a command, and its fastest change per second."""

    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="strings")

    range: _Ends = (-math.inf, math.inf)
    rate: Annotated[float, Field(gt=0)] | None = None


class Safety(BaseModel):
    """Changes to the policy's own rules. `docs/deployment.md` describes each key."""

    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="strings")

    format_version: Literal[1] = 1
    timeout: _Seconds | None = None
    reset_timeout: _Seconds = 120.0
    stale_after: _Seconds | None = None
    commands: dict[str, CommandLimit] = {}
    bounds: dict[str, _Ends] = {}

    @classmethod
    def load(cls, source: "str | Path | Safety | None") -> "Safety":
        """From a TOML file; None changes nothing."""
        if source is None or isinstance(source, Safety):
            return source or cls()
        data = read_toml(Path(source), "safety")
        if not data:
            raise CrossgapError(f"{source} states no rule")
        if isinstance(data.get("bounds"), dict):
            data["bounds"] = dotted(data["bounds"])
        if isinstance(data.get("commands"), dict):
            data["commands"] = {
                name: validated(CommandLimit, entry, f"{source}: {name}")
                for name, entry in dotted(data["commands"], holds_values).items()
            }
        return validated(cls, data, str(source))


class Rules:
    """A policy's limits and bounds, with the user's changes.

    Attributes:
        names: of the commands.
        timeout: the seconds that `read` and `send` may take.
        stale_after: the seconds for which a reading may stay as it is.
    """

    def __init__(self, metadata: Metadata, safety: Safety) -> None:
        period, commands = metadata.control_period, {c.name: c for c in metadata.commands}
        self.names, self._units = list(commands), [c.unit for c in metadata.commands]
        self.timeout = safety.timeout or _PATIENCE * period
        self.stale_after = safety.stale_after or _PATIENCE * period
        if self.stale_after < period:
            raise CrossgapError(f"stale_after must be at least the control period, {period:g} s")
        for name in safety.commands:
            lookup("command", name, commands)
        limits = []
        for name, own in commands.items():
            asked = safety.commands.get(name, CommandLimit())
            low, high = max(own.low, asked.range[0]), min(own.high, asked.range[1])
            if low > high:
                raise CrossgapError(f"the range of {name} lies outside {own.low:g} to {own.high:g}")
            limits.append((low, high, period * (asked.rate or own.rate)))
        self._low, self._high, self._step = np.array(limits).T
        self._asked_bounds = list(safety.bounds)
        bounds = {**metadata.bounds, **safety.bounds}
        self._bounds = {name: ends for name, ends in bounds.items() if np.isfinite(ends).any()}
        self._own_bounds = list(metadata.bounds)

    def require_names(self, commands: list[str], readings: Mapping[str, float]) -> None:
        """Refuse a robot that takes other commands, or does not measure what is bounded."""
        if sorted(commands) != sorted(self.names):
            raise CrossgapError(
                f"the robot takes the commands {listed(commands)}, but would be sent "
                f"{listed(self.names)}"
            )
        for name in self._asked_bounds:
            if name not in (known := [*readings, *self._own_bounds]):
                raise CrossgapError(f"[bounds]: {unknown_name('measurement', name, known)}")
        if missing := [name for name in self._bounds if name not in readings]:
            raise CrossgapError(
                f"read() must also give {listed(missing)}, which safety bounds; to do without one, "
                "bound it by [-inf, inf] in a safety file"
            )

    def check(self, readings: Mapping[str, float]) -> None:
        """Halt on a reading that is not finite, or is out of bounds."""
        for name, value in readings.items():
            if not math.isfinite(value):
                raise Halt(f"{name} is {value}")
        for name, (low, high) in self._bounds.items():
            if not low <= readings[name] <= high:
                raise OutOfBounds(
                    f"{name} is {readings[name]:.4g}, outside {low:.4g} to {high:.4g}"
                )

    def at_rest(self, readings: Mapping[str, float]) -> Array:
        """What a trial's first command changes from."""
        return resting_command(dict(zip(self.names, self._units, strict=True)), readings)

    def limited(self, command: Array, previous: Array) -> Array:
        """The nearest command that is within its range and its rate."""
        if not np.isfinite(command).all():
            raise Halt(f"the command {command.tolist()} is not finite")
        change = np.where(np.isnan(previous), np.inf, self._step)
        previous = np.nan_to_num(previous)
        return command.clip(previous - change, previous + change).clip(self._low, self._high)


def resting_command(units: Mapping[str, str], readings: Mapping[str, float]) -> Array:
    """0 for a force or a speed. A position rests at `<name>.pos`, or is NaN if that is unknown."""
    return np.array(
        [
            readings.get(f"{name}.pos", np.nan) if unit in ("rad", "m") else 0.0
            for name, unit in units.items()
        ]
    )


class Freshness:
    """How long each time stamp has stayed the same. Without any, the readings as a whole count."""

    def __init__(self) -> None:
        self._seen: dict[str, tuple[object, float]] = {}

    def oldest(self, readings: Mapping[str, float], now: float) -> tuple[float, str]:
        """The greatest age in seconds, and what has it."""
        stamps: dict[str, object] = {
            name: value for name, value in readings.items() if name.rpartition(".")[2] == "time"
        }
        for name, value in (stamps or {"every reading": readings}).items():
            if name not in self._seen or self._seen[name][0] != value:
                self._seen[name] = value, now
        return max((now - since, name) for name, (_, since) in self._seen.items())
