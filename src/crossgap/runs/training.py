"""Starting and resuming a run."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError
from crossgap.learn.loop import TrainingLoop
from crossgap.learn.progress import Progress
from crossgap.learn.settings import resolve_settings
from crossgap.learn.stage import START
from crossgap.methods.registry import find_method
from crossgap.policy import Arrays
from crossgap.runs.config import RunConfig, TaskRecord, current_versions
from crossgap.runs.run import CONFIG, Run, read_config
from crossgap.runs.writer import RunWriter, locked
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Physics
from crossgap.tasks.loading import BUILT_IN, TaskSource, load_task, task_reference

_SAME_TASK = ("label", "observation_size", "action_size")


def train(
    task: TaskSource | None = None,
    *,
    out: str | Path,
    regime: str | Path | Regime | None = None,
    method: str | None = None,
    seed: int | None = None,
    preset: str | None = None,
    physics: Physics | None = None,
    settings: Mapping[str, Any] | None = None,
    start_from: str | Path | None = None,
    resume: bool = False,
    threads: int = 0,
    on_progress: Callable[[Progress], object] | None = None,
) -> Run:
    """Train a policy into the folder `out`.

    Args:
        task: a built-in name, `file.py:Class`, or a `Task` class or instance.
        out: a new or empty folder.
        regime: a built-in name, a TOML file or a `Regime`; by default "rfi" for the conservative
            method, and "dr" for the others.
        method: "conservative" (the default), "adaptive", "uposi" or "epi".
        seed: 0 by default.
        preset: "default" or "paper".
        physics: "coarse" (the default) or "reference".
        settings: replace the preset's, as in `{"steps": 200_000}`.
        start_from: for "epi", a conservative run to start from instead of training one.
        resume: go on with the run in `out`, if there is one. Arguments left out are then the
            run's own, and those given must agree with it.
        threads: for the physics; 0 uses every core. The result does not depend on it.
        on_progress: called after each round of training.
    """
    folder = Path(out)
    stored = read_config(folder) if (folder / CONFIG).exists() else None
    if stored and not resume:
        raise CrossgapError(f"{folder} already holds a run; add --resume, or choose another folder")
    chosen: dict[str, Any] = {"method": method or "conservative", "seed": 0}
    chosen["regime"] = find_method(chosen["method"]).regime
    chosen |= {"preset": "default", "physics": "coarse", "start_from": None}
    if stored:
        chosen = {key: getattr(stored, key) for key in chosen}
        settings = stored.settings.model_dump() | dict(settings or {})
    given = {"regime": regime, "method": method, "seed": seed, "preset": preset, "physics": physics}
    given["start_from"] = start_from and str(Path(start_from).resolve())
    chosen |= {key: value for key, value in given.items() if value is not None}
    if task is not None:
        instance = load_task(task)
    elif stored:
        instance = stored.task.load(folder)
    else:
        raise CrossgapError(f"name a task: {folder} holds no run to resume")
    if stored and (label := Path(task_reference(instance)).name) != stored.task.label:
        raise CrossgapError(f"cannot resume {folder}: its task is {stored.task.label}, not {label}")
    if chosen["seed"] < 0 or threads < 0:
        raise CrossgapError("the seed and the number of threads must be at least 0")

    # A small simulator checks the task and resolves the regime. Three rows expose wrong shapes.
    probe = Simulator(instance, chosen["regime"], 3, chosen["physics"], threads=threads)
    probe.step([[0.0] * probe.action_size] * probe.count)
    chosen |= {"regime": probe.regime, "physics": probe.physics}
    if stored and stored.method != chosen["method"]:
        raise CrossgapError(f"cannot resume {folder}: its method is {stored.method}, not {method}")
    kind = find_method(chosen["method"])
    config = RunConfig(
        **chosen,
        task=TaskRecord.of(task or instance, probe, folder),
        settings=resolve_settings(kind.settings, chosen["preset"], settings or {}, probe),
        versions=current_versions(),
    )
    if stored:
        _require_same_choices(stored, config, folder)
        if Run(folder).finished:
            return Run(folder, instance)
        _check_software(stored, config, folder)
    stages = kind.stages(probe, config.settings, config.seed)
    if config.start_from:
        if stages[0].name != START:
            raise CrossgapError(f"the method {config.method} cannot start from another run")
        stages = stages[1:]
    writer = RunWriter(folder)
    # A new run is set up before its folder is made, so that a refusal leaves nothing behind.
    loop = TrainingLoop(probe, stages, config.seed, writer, lambda: _inherited(config))
    with locked(folder):
        if not stored and (folder / CONFIG).exists():
            raise CrossgapError(f"another process has just started a run in {folder}")
        writer.start(config)
        loop.run(on_progress)
    return Run(folder, instance)


def _inherited(config: RunConfig) -> Arrays:
    """The weights of the run to start from, if there is one."""
    if not config.start_from:
        return {}
    other = Run(config.start_from)
    if other.config.method != "conservative":
        raise CrossgapError(f"{other.path} is a run of {other.config.method}, not of conservative")
    theirs, ours = other.config.task, config.task
    if any(getattr(theirs, key) != getattr(ours, key) for key in _SAME_TASK):
        raise CrossgapError(f"{other.path} was trained on another task ({theirs.label})")
    return other.policy.weights


def _require_same_choices(stored: RunConfig, asked: RunConfig, folder: Path) -> None:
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


def _check_software(stored: RunConfig, asked: RunConfig, folder: Path) -> None:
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
