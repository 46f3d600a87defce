"""Worlds by name or from files, and simulators of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from crossgap.errors import CrossgapError, unknown_name
from crossgap.evaluate.worlds.effects import Anatomy, Effects, changed_parameters
from crossgap.evaluate.worlds.task import InWorld
from crossgap.sim.ranges import Range, matching
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Task

Kind = TypeVar("Kind", bound=Regime)

NOMINAL = "nominal"
# docs/worlds.md gives the physical reason for each size. They are fixed: results depend on them.
TARGETS: dict[str, dict[str, float]] = {
    "mild": {
        "backlash": 0.001,
        "stiction": 0.01,
        "latency": 0.005,
        "encoder_step": 0.0004,
        "dropped_frames": 0.02,
    },
    "worn": {"backlash": 0.004, "stiction": 0.05, "weakness": 0.15, "lag": 0.015},
    "loaded": {"payload": 0.01, "weakness": 0.1, "off_centre": 0.3},
    "uneven": {"tilt": 0.02, "patchiness": 0.3, "off_centre": 0.15, "tool_width": 1.3},
    "late": {"latency": 0.035, "lag": 0.03, "encoder_step": 0.0015, "dropped_frames": 0.2},
    "severe": {
        "backlash": 0.006,
        "stiction": 0.08,
        "lag": 0.04,
        "weakness": 0.2,
        "payload": 0.015,
        "latency": 0.05,
        "encoder_step": 0.0015,
        "dropped_frames": 0.25,
        "tilt": -0.03,
        "patchiness": 0.4,
        "off_centre": 0.3,
        "tool_width": 0.8,
    },
}
_NOISE = {"sensor.*.pos.noise": 0.0005, "sensor.*.vel.noise": 0.001, "sensor.*.angle.noise": 0.01}


class World(Regime):
    """A regime with effects on top. It is only ever judged in, never trained in.

    Attributes:
        effects: how it differs from the model.
        noisy: adds a little noise to positions, velocities and angles.
    """

    effects: Effects = Effects()
    noisy: bool = False

    @classmethod
    def load(cls, source: "str | Path | Regime") -> "World":
        """A built-in world by name, a TOML file, or the folder of a calibration."""
        if isinstance(source, Regime):
            return source if isinstance(source, World) else cls(**dict(source))
        name, path = str(source).lower(), Path(source)
        if name in (NOMINAL, *TARGETS):
            return cls(name=name, effects=Effects(**TARGETS.get(name, {})), noisy=name != NOMINAL)
        if path.is_dir():
            world = cls.load(path / "regime.toml")
            return world.model_copy(update={"name": path.resolve().name})
        if path.is_file() or name.endswith(".toml"):
            return cls.load(cls._read(path))
        error = unknown_name("world", str(source), [NOMINAL, *TARGETS])
        raise CrossgapError(f"{error}, or give a TOML file or a calibration's folder")

    def applied(self, task: Task) -> tuple[Task, Regime]:
        """The task and the regime that simulate this world."""
        fields: dict[str, Any] = {name: getattr(self, name) for name in Regime.model_fields}
        probe = Simulator(task, Regime(**fields), threads=1)
        anatomy, names = Anatomy(probe), probe.parameters.names
        fields["base"] = self.base | changed_parameters(self.effects, anatomy, probe)
        if self.noisy:
            noise = {key: Range(values=(x,)) for key, x in _NOISE.items() if matching(key, names)}
            fields["parameters"] = noise | self.parameters
        if self.effects != Effects():
            task = InWorld(task, self.effects, anatomy)
        return task, Regime(**fields)


def reference_simulator(
    task: Task, where: str | Path | Regime, count: int = 1, threads: int = 0
) -> Simulator:
    """The reference physics of a task, under a regime or in a world."""
    if isinstance(where, World):
        task, where = where.applied(task)
    return Simulator(task, where, count, "reference", threads=threads)


def overridden(regime: Kind, ranges: Mapping[str, Range]) -> Kind:
    """A regime or world in which `ranges` win over its own."""
    others = {name: spread for name, spread in regime.parameters.items() if name not in ranges}
    return regime.model_copy(update={"parameters": others | dict(ranges)})
