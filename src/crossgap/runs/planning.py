"""Resolving a run's choices into its config, and checking those of a resumed run."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError
from crossgap.evaluate.worlds.world import World
from crossgap.learn.settings import resolve_settings
from crossgap.methods.registry import find_method
from crossgap.runs.config import RunConfig, TaskRecord, current_versions
from crossgap.sim.simulator import Simulator
from crossgap.tasks.loading import BUILT_IN, TaskSource, load_task

DEFAULTS = {"method": "conservative", "seed": 0, "preset": "default", "physics": "coarse"}


def plan(
    task: TaskSource,
    folder: Path,
    choices: Mapping[str, Any],
    settings: Mapping[str, Any],
    threads: int,
    source: TaskSource | None = None,
) -> tuple[RunConfig, Simulator]:
    """The config of a run in `folder`, and a small simulator of its task, regime and physics.

    Args:
        task: as for `train`.
        folder: need not exist.
        choices: fields of the config; the rest take their defaults.
        settings: replace the preset's.
        threads: for the physics.
        source: what the user gave as the task, if `task` was loaded from that.
    """
    chosen: dict[str, Any] = DEFAULTS | dict(choices)
    kind = find_method(chosen["method"])
    if chosen["seed"] < 0 or threads < 0:
        raise CrossgapError("the seed and the number of threads must be at least 0")
    regime = chosen.get("regime", kind.regime)
    if isinstance(regime, World):
        raise CrossgapError(f"{regime.name} is a world to judge in, not a regime to train under")
    # Three rows expose wrong shapes.
    probe = Simulator(load_task(task), regime, 3, chosen["physics"], threads=threads)
    probe.step([[0.0] * probe.action_size] * probe.count)
    chosen.update(regime=probe.regime, physics=probe.physics)
    config = RunConfig(
        **chosen,
        task=TaskRecord.of(source or task, probe, folder),
        settings=resolve_settings(kind.settings, chosen["preset"], settings, probe),
        versions=current_versions(),
    )
    return config, probe


def require_same_choices(stored: RunConfig, asked: RunConfig, folder: Path) -> None:
    """Refuse to resume a run with other choices than it was started with."""

    def choices(config: RunConfig) -> dict[str, Any]:
        return {
            "task attributes": config.task.attributes,
            "regime": config.regime.name,
            **config.model_dump(include={"preset", "physics", "seed", "start_from"}),
            **config.settings.model_dump(),
        }

    wanted = choices(asked)
    for key, value in choices(stored).items():
        if wanted[key] != value:
            raise CrossgapError(f"cannot resume {folder}: its {key} is {value}, not {wanted[key]}")
    if stored.regime != asked.regime:
        raise CrossgapError(f"cannot resume {folder}: the ranges of its regime have changed")


def check_software(stored: RunConfig, asked: RunConfig, folder: Path) -> None:
    """Refuse to resume a task that was edited, and warn of other library versions."""
    comparable = stored.versions["mujoco"] == asked.versions["mujoco"]
    edited = stored.task.name not in BUILT_IN and stored.task.fingerprint != asked.task.fingerprint
    if comparable and edited:
        raise CrossgapError(
            f"cannot resume {folder}: the file or the model of {stored.task.label} has changed"
        )
    if stored.versions != asked.versions:
        warnings.warn(
            f"{folder} was started with other library versions, so it may end with another policy "
            "than an unbroken run",
            stacklevel=3,
        )
