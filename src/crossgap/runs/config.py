"""What a run records about how it was made."""

import hashlib
import inspect
import os
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import mujoco
import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    FiniteFloat,
    NonNegativeInt,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
)

from crossgap.errors import CrossgapError
from crossgap.evaluate.worlds.world import World, overridden
from crossgap.learn.settings import Settings
from crossgap.methods.registry import find_method
from crossgap.sim.ranges import Range
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Physics, Task
from crossgap.tasks.loading import BUILT_IN, TaskSource, load_task, plain_attributes, task_reference

FORMAT_VERSION = 1


class TaskRecord(BaseModel):
    """How to find the task again, and how to tell that it changed.

    Attributes:
        name: a built-in name, or `/absolute/file.py:Class`.
        beside_run: the same, relative to the run folder, for when both move together.
        attributes: set on a new instance; None if the trained instance held more than plain data.
        fingerprint: of the class's source file and the compiled model.
        observation_size: the policy's input width.
        action_size: its output width.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    beside_run: str | None
    attributes: dict[str, Any] | None
    fingerprint: str
    observation_size: int
    action_size: int

    @classmethod
    def of(cls, source: TaskSource, simulator: Simulator, run: Path) -> "TaskRecord":
        """The record of the task that `source` gave and that `simulator` runs."""
        name = task_reference(simulator.task)
        return cls(
            name=name,
            beside_run=_relative(name, run),
            attributes=plain_attributes(vars(source)) if isinstance(source, Task) else {},
            fingerprint=fingerprint(simulator),
            observation_size=simulator.observation_size,
            action_size=simulator.action_size,
        )

    @property
    def label(self) -> str:
        """The name without its folder."""
        return Path(self.name).name

    def seen_from(self, run: Path, original: Path) -> "TaskRecord":
        """The record for a new run that is made from the run `original`."""
        name = self._found_from(original) or self.name
        return self.model_copy(update={"name": name, "beside_run": _relative(name, run)})

    def load(self, run: Path) -> Task:
        """A new instance, configured as the trained one was."""
        if self.attributes is None:
            raise CrossgapError(
                f"{run} was trained on a task object that cannot be rebuilt from its record; "
                "pass one, as in crossgap.Run(path, task=...)"
            )
        name = self._found_from(run)
        if name is None:
            raise CrossgapError(f"cannot find the task {self.name}; say where it is with --task")
        return load_task(name, self.attributes)

    def _found_from(self, run: Path) -> str | None:
        if self.name in BUILT_IN:
            return self.name
        places = [os.path.normpath(run.resolve() / self.beside_run)] if self.beside_run else []
        found = (
            place for place in [*places, self.name] if Path(place.rpartition(":")[0]).is_file()
        )
        return next(found, None)


class AdaptationRecord(BaseModel):
    """How a latent run was adapted.

    Attributes:
        source: the checksum of the policy that was adapted.
        target: a simulated target's parameter values by name; empty if the caller ran the trials.
        world: a simulated target's world, if it was not the training regime.
        robot: the driver, if the target was a robot.
        search: its name.
        seed: of the search and of any simulated rollouts.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    source: str
    target: dict[str, FiniteFloat]
    world: World | None = None
    robot: str | None = None
    search: str = "guided"
    seed: NonNegativeInt = 0

    def applied_to(self, regime: Regime) -> Regime:
        """The target: its world or else the training regime, with its values fixed."""
        if not (self.target or self.world):
            return regime
        fixed = {name: Range(values=(value,)) for name, value in self.target.items()}
        return overridden(self.world or regime, fixed).model_copy(update={"name": "the target"})

    def job_in(self, world: World) -> World:
        """Another world, with the target's values of the task's own parameters."""
        own = {n: Range(values=(x,)) for n, x in self.target.items() if n.startswith("task.")}
        return overridden(world, own)


class RunConfig(BaseModel):
    """The contents of `config.json`: every choice, resolved."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: Literal[1] = 1
    task: TaskRecord
    regime: Regime
    method: str
    preset: str
    physics: Physics
    seed: int
    settings: SerializeAsAny[Settings]
    start_from: str | None = None
    adaptation: AdaptationRecord | None = None
    versions: dict[str, str]

    @field_validator("settings", mode="before")
    @classmethod
    def _of_the_method(cls, value: Any, info: ValidationInfo) -> Any:
        if "method" not in info.data:
            return value
        return find_method(info.data["method"]).settings.model_validate(value)


def fingerprint(simulator: Simulator) -> str:
    """Changes when the task's file or its compiled model does."""
    compiled = np.empty(mujoco.mj_sizeModel(simulator.model), np.uint8)
    mujoco.mj_saveModel(simulator.model, None, compiled)
    digest = hashlib.sha256(compiled.tobytes())
    source = getattr(inspect.getmodule(type(simulator.task)), "__file__", None)
    if source:
        digest.update(Path(source).read_bytes())
    return digest.hexdigest()[:16]


def current_versions() -> dict[str, str]:
    """The software that decides a run's numbers."""
    packages = ("crossgap", "mujoco", "jax", "jaxlib", "optax", "numpy")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def _relative(name: str, run: Path) -> str | None:
    file, _, class_name = name.rpartition(":")
    if file.endswith(".py") and Path(file).anchor == run.resolve().anchor:
        return f"{Path(os.path.relpath(file, run.resolve())).as_posix()}:{class_name}"
    return None
