"""Starting and resuming a run."""

import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError
from crossgap.learn.loop import TrainingLoop
from crossgap.learn.progress import Progress
from crossgap.learn.settings import resolve_settings
from crossgap.methods.registry import find_method
from crossgap.runs.config import RunConfig, TaskRecord, current_versions
from crossgap.runs.run import CONFIG, Run, read_config
from crossgap.runs.writer import RunWriter, locked
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream
from crossgap.sim.task import Physics
from crossgap.tasks.loading import BUILT_IN, TaskSource, load_task, task_reference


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
    resume: bool = False,
    threads: int = 0,
    on_progress: Callable[[Progress], object] | None = None,
) -> Run:
    """Train a policy into the folder `out`.

    Args:
        task: a built-in name, `file.py:Class`, or a `Task` class or instance.
        out: a new or empty folder.
        regime: a built-in name, a TOML file or a `Regime`; "rfi" by default.
        method: "conservative" by default.
        seed: 0 by default.
        preset: "default" or "paper".
        physics: "coarse" (the default) or "reference".
        settings: replace the preset's, as in `{"steps": 200_000}`.
        resume: go on with the run in `out`, if there is one. Arguments left out are then the
            run's own, and those given must agree with it.
        threads: for the physics; 0 uses every core. The result does not depend on it.
        on_progress: called after each round of training.
    """
    folder = Path(out)
    stored = read_config(folder) if (folder / CONFIG).exists() else None
    if stored and not resume:
        raise CrossgapError(f"{folder} already holds a run; add --resume, or choose another folder")
    chosen: dict[str, Any] = {"regime": "rfi", "method": "conservative", "seed": 0}
    chosen |= {"preset": "default", "physics": "coarse"}
    if stored:
        chosen = {key: getattr(stored, key) for key in chosen}
        settings = stored.settings.model_dump() | dict(settings or {})
    given = {"regime": regime, "method": method, "seed": seed, "preset": preset, "physics": physics}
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
    probe = Simulator(instance, chosen["regime"], 3, chosen["physics"], threads=1)
    probe.step([[0.0] * probe.action_size] * probe.count)
    chosen |= {"regime": probe.regime, "physics": probe.physics}
    config = RunConfig(
        **chosen,
        task=TaskRecord.of(task or instance, probe, folder),
        settings=resolve_settings(chosen["preset"], settings or {}, probe),
        versions=current_versions(),
    )
    if stored:
        _require_same_choices(stored, config, folder)
        if Run(folder).finished:
            return Run(folder, instance)
        _check_software(stored, config, folder)
    kind = find_method(config.method)
    count, stream = config.settings.simulations, Stream.TRAINING.of(config.seed)
    simulator = Simulator(instance, config.regime, count, config.physics, stream, threads)
    learner = kind.learner(simulator, config.settings, config.seed)
    with locked(folder):
        if not stored and (folder / CONFIG).exists():
            raise CrossgapError(f"another process has just started a run in {folder}")
        writer = RunWriter(folder, config)
        TrainingLoop(simulator, learner, config.settings, config.seed, writer).run(on_progress)
    return Run(folder, instance)


def _require_same_choices(stored: RunConfig, asked: RunConfig, folder: Path) -> None:
    def choices(config: RunConfig) -> dict[str, Any]:
        return {
            "task attributes": config.task.attributes,
            "regime": config.regime.name,
            **config.model_dump(include={"method", "preset", "physics", "seed"}),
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
