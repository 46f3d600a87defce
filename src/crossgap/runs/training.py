"""Starting and resuming a run."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError
from crossgap.learn.loop import TrainingLoop
from crossgap.learn.progress import Progress
from crossgap.learn.stage import START
from crossgap.methods.latent.settings import LatentSettings
from crossgap.methods.registry import find_method
from crossgap.policy import Arrays
from crossgap.runs.candidates import finish_elsewhere, select, start_candidates
from crossgap.runs.config import RunConfig
from crossgap.runs.planning import check_software, plan, require_same_choices
from crossgap.runs.run import CONFIG, Run, read_config
from crossgap.runs.writer import RunWriter, locked
from crossgap.sim.regime import Regime
from crossgap.sim.task import Physics
from crossgap.tasks.loading import TaskSource, load_task, task_reference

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
    ray: str | None = None,
    on_progress: Callable[[Progress], object] | None = None,
) -> Run:
    """Train a policy into the folder `out`.

    Args:
        task: a built-in name, `file.py:Class`, or a `Task` class or instance.
        out: a new or empty folder.
        regime: a built-in name, a TOML file or a `Regime`; by default "rfi" for the conservative
            method, and "dr" for the others.
        method: "conservative" (the default), "adaptive", "uposi", "epi" or "latent".
        seed: 0 by default.
        preset: "default" or "paper".
        physics: "coarse" (the default) or "reference".
        settings: replace the preset's, as in `{"steps": 200_000}`.
        start_from: for "epi", a conservative run to start from instead of training one.
        resume: go on with the run in `out`, if there is one. Arguments left out are then the
            run's own, and those given must agree with it.
        threads: for the physics, or for that many latent candidates at once; 0 uses every core.
            The result does not depend on it.
        ray: the address of a Ray cluster to train latent candidates on.
        on_progress: called after each round of training in this process.
    """
    folder = Path(out)
    stored = read_config(folder) if (folder / CONFIG).exists() else None
    if stored and stored.adaptation:
        raise CrossgapError(f"{folder} holds an adapted run, which only adapt can go on with")
    if stored and not resume:
        raise CrossgapError(f"{folder} already holds a run; add --resume, or choose another folder")
    given = {"regime": regime, "method": method, "seed": seed, "preset": preset, "physics": physics}
    given["start_from"] = start_from and str(Path(start_from).resolve())
    chosen: dict[str, Any] = {key: getattr(stored, key) for key in given} if stored else {}
    chosen |= {key: value for key, value in given.items() if value is not None}
    if stored:
        settings = stored.settings.model_dump() | dict(settings or {})
    if task is not None:
        instance = load_task(task)
    elif stored:
        instance = stored.task.load(folder)
    else:
        raise CrossgapError(f"name a task: {folder} holds no run to resume")
    if stored and (label := Path(task_reference(instance)).name) != stored.task.label:
        raise CrossgapError(f"cannot resume {folder}: its task is {stored.task.label}, not {label}")
    if stored and stored.method != chosen["method"]:
        raise CrossgapError(f"cannot resume {folder}: its method is {stored.method}, not {method}")
    config, probe = plan(instance, folder, chosen, settings or {}, threads, task)
    if stored:
        require_same_choices(stored, config, folder)
        if Run(folder).finished:
            return Run(folder, instance)
        check_software(stored, config, folder)
    latent = config.settings if isinstance(config.settings, LatentSettings) else None
    if ray and not (latent and latent.candidates > 1):
        raise CrossgapError("Ray runs the candidates of the latent method, so ask for at least 2")
    stages = find_method(config.method).stages(probe, config.settings, config.seed)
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
        if latent and latent.candidates > 1:
            places = start_candidates(folder, config, latent.candidates)
            if config.task.attributes is None or type(instance).__module__ == "__main__":
                for place in places:  # no other process could load this task
                    train(task, out=place, resume=True, threads=threads, on_progress=on_progress)
            else:
                finish_elsewhere(places, task if isinstance(task, str) else None, threads, ray)
            select(folder, places, probe, latent, config.seed)
        else:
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
    return other.weights
