"""The cells of a study: one run each, named by all that decides its policy."""

import contextlib
import hashlib
import re
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from crossgap.errors import CrossgapError, lookup
from crossgap.evaluate.worlds.world import World, reference_simulator
from crossgap.methods.dynamics import varied_dynamics
from crossgap.methods.registry import find_method
from crossgap.runs.config import RunConfig
from crossgap.runs.jobs import Job, Test
from crossgap.runs.planning import plan
from crossgap.runs.run import read_config
from crossgap.study.design import Design, require_distinct
from crossgap.tasks.loading import BUILT_IN, load_task

_MOST_CELLS = 10_000


@dataclass(frozen=True)
class Cell:
    """One task, regime, method and seed. Its job's first test is under its own regime."""

    config: RunConfig
    job: Job

    @property
    def names(self) -> tuple[str, str, str]:
        """Of the task, the regime and the method."""
        return self.config.task.label, self.config.regime.name, self.config.method

    def __str__(self) -> str:
        return f"{', '.join(self.names)}, seed {self.config.seed}"


def plan_cells(design: Design, out: Path) -> list[Cell]:
    """Every cell, seed by seed. Anything wrong with the design is an error here.

    A method that identifies dynamics is left out under regimes that vary none.
    """
    combinations = list(product(design.tasks, design.regimes, design.methods))
    if len(combinations) * len(design.seeds) > _MOST_CELLS:
        raise CrossgapError(f"a study may have at most {_MOST_CELLS:,} cells")
    for method in design.method_settings:
        lookup("method in method_settings:", method, dict.fromkeys(design.methods))
    worlds = [World.load(source) for source in design.worlds]
    require_distinct(world.name for world in worlds)
    for task, world in product(design.tasks, worlds):
        reference_simulator(load_task(task), world, threads=1)
    tests = [Test(world=None, trials=design.trials)]
    tests += [Test(world=world, trials=design.world_trials) for world in worlds]
    configs = []
    for task, regime, method in combinations:
        choices = {"regime": regime, "method": method}
        choices |= design.model_dump(include={"preset", "physics"})
        settings = design.settings | design.method_settings.get(method, {})
        config, simulator = plan(task, out / "runs" / "cell", choices, settings, threads=1)
        if not find_method(method).identifies or varied_dynamics(simulator, timing=True):
            configs.append(config)
    for method in set(design.methods) - {config.method for config in configs}:
        raise CrossgapError(f"{method} identifies dynamics, but no regime of the study varies any")
    cells, earlier = [], _earlier_runs(out)
    for seed, config in product(design.seeds, configs):
        seeded = config.model_copy(update={"seed": seed})
        name = _folder_name(seeded)
        cells.append(Cell(seeded, Job(folder=earlier.get(name, out / "runs" / name), tests=tests)))
    require_distinct(map(str, cells))
    return cells


def _earlier_runs(out: Path) -> dict[str, Path]:
    """By the names that they would get now, which a release with further settings changes."""
    runs = {}
    for folder in sorted(out.glob("runs/*")):
        with contextlib.suppress(CrossgapError):  # a damaged one fails as a cell
            runs[_folder_name(read_config(folder))] = folder
    return runs


def _folder_name(config: RunConfig) -> str:
    place = {"name", "beside_run", *(["fingerprint"] if config.task.name in BUILT_IN else [])}
    decisive = config.task.label + config.model_dump_json(exclude={"versions": True, "task": place})
    names = config.task.label.rpartition(":")[2], config.regime.name, config.method, config.seed
    readable = "-".join(re.sub(r"[^\w+]", "_", str(name))[:30] for name in names)
    return f"{readable}-{hashlib.sha256(decisive.encode()).hexdigest()[:10]}"
