"""Opening a run folder."""

import json
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from crossgap.errors import CrossgapError, validated
from crossgap.evaluate.evaluation import Evaluation, Trials, run_trials
from crossgap.evaluate.rollout import Recorder
from crossgap.learn.progress import Metrics
from crossgap.methods.evidence import Evidence, Subject
from crossgap.methods.registry import find_method
from crossgap.policy import Policy
from crossgap.runs.config import FORMAT_VERSION, RunConfig, fingerprint
from crossgap.runs.files import damaged, read_arrays
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Task
from crossgap.tasks.loading import BUILT_IN, TaskSource, load_task

CONFIG = "config.json"
METRICS = "metrics.jsonl"
POLICY = "policy.safetensors"
CHECKPOINT = "checkpoint.safetensors"


class Run:
    """A folder that `train` wrote.

    Args:
        path: the folder.
        task: the task, if it can no longer be found where the run recorded it.

    Attributes:
        config: every choice that made the run.
    """

    def __init__(self, path: str | Path, task: TaskSource | None = None) -> None:
        self.path = Path(path)
        self.config = read_config(self.path)
        self._task = task

    @property
    def finished(self) -> bool:
        """Whether training used its whole budget."""
        return (self.path / POLICY).exists() and read_arrays(self.path / POLICY)[1]["finished"]

    @cached_property
    def policy(self) -> Policy:
        """The policy that validation selected."""
        if not (self.path / POLICY).exists():
            raise CrossgapError(f"{self.path} has no {POLICY}; finish it with train --resume")
        weights, notes = read_arrays(self.path / POLICY)
        if not notes["finished"]:
            warnings.warn(
                f"{self.path} is unfinished: this is its policy after {notes['steps']:,} steps",
                stacklevel=3,
            )
        return find_method(self.config.method).policy(weights)

    @cached_property
    def task(self) -> Task:
        """The task, checked against the one that the policy was trained on."""
        record = self.config.task
        task = record.load(self.path) if self._task is None else load_task(self._task)
        simulator = Simulator(task, physics=self.config.physics)
        sizes = simulator.observation_size, simulator.action_size
        if sizes != (record.observation_size, record.action_size):
            raise CrossgapError(
                f"the policy has {record.observation_size} inputs and {record.action_size} "
                f"outputs, but the task now has {sizes[0]} observations and {sizes[1]} actions"
            )
        if record.name not in BUILT_IN and fingerprint(simulator) != record.fingerprint:
            warnings.warn(
                f"the file, model or MuJoCo version of {record.label} changed since training",
                stacklevel=3,
            )
        return task

    @property
    def metrics(self) -> list[Metrics]:
        """One entry for each validation."""
        path = self.path / METRICS
        try:
            lines = path.read_bytes().splitlines() or [b""]
            return [Metrics.model_validate_json(line) for line in lines]
        except FileNotFoundError:
            raise damaged(self.path, f"{METRICS} is missing") from None
        except ValueError:
            raise damaged(path, "a line is not a record of metrics") from None

    def evaluate(
        self, trials: int = 50, seed: int = 0, regime: str | Path | Regime | None = None
    ) -> Evaluation:
        """The paper's table, on the reference physics.

        Args:
            trials: episodes for each evaluation goal.
            seed: of those episodes.
            regime: by default, the one that the policy was trained under.
        """
        return self.trials(trials, seed, regime).evaluation()

    def evidence(self, trials: int = 50, seed: int = 0) -> Evidence | None:
        """Measure whether the policy adapts; None for a method that is not meant to.

        Altered policies run the trials that `evaluate` runs with the same arguments.
        """
        config, measure = self.config, find_method(self.config.method).evidence
        if measure is None:
            return None
        simulator = Simulator(self.task, config.regime, physics=config.physics)
        return measure(
            Subject(self.policy, self.task, simulator, config.settings, config.seed, trials, seed)
        )

    def trials(
        self,
        trials: int = 50,
        seed: int = 0,
        regime: str | Path | Regime | None = None,
        record: Mapping[str, Recorder] | None = None,
    ) -> Trials:
        """The episodes behind `evaluate`, with whatever `record` reads from the scene."""
        return run_trials(
            self.task, self.policy, regime or self.config.regime, trials, seed, record
        )


def read_config(folder: Path) -> RunConfig:
    """A run's config, or an error that says why the folder is not a usable run."""
    path = folder / CONFIG
    if not path.is_file():
        cause = f"it has no {CONFIG}" if folder.is_dir() else "there is no such folder"
        raise CrossgapError(f"{folder} is not a run: {cause}")
    try:
        data = json.loads(path.read_bytes())
        newer = data["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged(path, f"it is not a run's JSON config ({error})") from None
    if newer:
        raise CrossgapError(
            f"{folder} has run format {data['format_version']}, and this crossgap reads up to "
            f"{FORMAT_VERSION}: upgrade crossgap"
        )
    return validated(RunConfig, data, f"{path} is damaged")
