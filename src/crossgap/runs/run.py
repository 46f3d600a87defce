"""Opening a run folder."""

import hashlib
import json
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from crossgap.errors import CrossgapError, validated
from crossgap.evaluate.evaluation import Evaluation, Trials, run_trials
from crossgap.evaluate.rollout import Recorder
from crossgap.evaluate.sweep import Sweep, sweep
from crossgap.evaluate.worlds.world import World, reference_simulator
from crossgap.learn.progress import Metrics
from crossgap.methods.evidence import Evidence, Subject
from crossgap.methods.latent.policy import Encoded, LatentPolicy
from crossgap.methods.latent.search import Trial, returns_of
from crossgap.methods.latent.selection import Selection
from crossgap.methods.registry import find_method
from crossgap.policy import Arrays, Policy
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
SELECTION = "selection.json"
TRIALS = "trials.jsonl"

Place = str | Path | Regime | None
Record = TypeVar("Record", bound=BaseModel)


class Run:
    """A folder that `train` wrote.

    Args:
        path: the folder.
        task: the task, if it can no longer be found where the run recorded it.

    Attributes:
        config: every choice that made the run.
        given_task: the argument `task`.
        threads: for the physics of evaluations; 0 uses every core.
    """

    def __init__(self, path: str | Path, task: TaskSource | None = None) -> None:
        self.path = Path(path)
        self.config = read_config(self.path)
        self.given_task, self.threads = task, 0

    @property
    def finished(self) -> bool:
        """Whether training used its whole budget."""
        return (self.path / POLICY).exists() and read_arrays(self.path / POLICY)[1]["finished"]

    @cached_property
    def policy(self) -> Policy:
        """The policy that validation selected, in double precision like its exported file.

        In single precision, an LSTM carries rounding errors far enough to set the two apart.
        """
        weights = {k: v.astype(float) if v.dtype == "f" else v for k, v in self.weights.items()}
        return find_method(self.config.method).policy(weights)

    @cached_property
    def weights(self) -> Arrays:
        """That policy's weights, as they are stored."""
        if not (self.path / POLICY).exists():
            command = "adapt" if self.config.adaptation else "train --resume"
            raise CrossgapError(f"{self.path} has no {POLICY}; finish it with {command}")
        weights, notes = read_arrays(self.path / POLICY)
        if not notes["finished"]:
            done = f"{notes['steps']:,} steps"
            if self.config.adaptation:
                done = f"{len(self.adaptation_trials)} trials"
            warnings.warn(
                f"{self.path} is unfinished: this is its policy after {done}", stacklevel=3
            )
        return weights

    @cached_property
    def task(self) -> Task:
        """The task, checked against the one that the policy was trained on."""
        record = self.config.task
        task = record.load(self.path) if self.given_task is None else load_task(self.given_task)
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
        if not (self.path / METRICS).exists():
            raise damaged(self.path, f"{METRICS} is missing")
        return read_records(self.path / METRICS, Metrics)

    @property
    def regime(self) -> Regime:
        """What `evaluate` runs under: the training regime, or an adapted run's target."""
        record = self.config.adaptation
        return record.applied_to(self.config.regime) if record else self.config.regime

    @property
    def needs_adapting(self) -> bool:
        """Whether it has a latent that is still zero."""
        latent = isinstance(self.policy, LatentPolicy) and self.policy.weights["z"].size > 0
        return latent and not self.config.adaptation

    @property
    def checksum(self) -> str:
        """Identifies the policy."""
        return hashlib.sha256((self.path / POLICY).read_bytes()).hexdigest()[:16]

    @property
    def selection(self) -> Selection | None:
        """The ratings of a latent run's candidates, if it had several."""
        path = self.path / SELECTION
        return read_records(path, Selection, lines=False)[0] if path.exists() else None

    @property
    def candidates(self) -> list["Run"]:
        """Those candidates, each a run of its own."""
        numbers = range(len(self.selection.candidates) if self.selection else 0)
        return [Run(candidate_folder(self.path, number), self.given_task) for number in numbers]

    @property
    def adaptation_trials(self) -> list[Trial]:
        """The rollouts that adapted this run, if it is an adapted one."""
        return read_records(self.path / TRIALS, Trial) if (self.path / TRIALS).exists() else []

    def evaluate(
        self, trials: int = 50, seed: int = 0, regime: Place = None, world: Place = None
    ) -> Evaluation:
        """The paper's table, on the reference physics.

        Args:
            trials: episodes for each evaluation goal.
            seed: of those episodes.
            regime: by default, `self.regime`.
            world: in place of a regime: a built-in name, a TOML file or a calibration's folder.
        """
        return self.trials(trials, seed, self._place(regime, world)).evaluation()

    def sweep(
        self,
        parameters: Sequence[str],
        trials: int = 50,
        seed: int = 0,
        regime: Place = None,
        world: Place = None,
    ) -> Sweep:
        """Success over a grid of one or two parameters, each `NAME` or `NAME=LOW:HIGH`."""
        return sweep(
            self.task,
            self.config.regime,
            self._place(regime, world),
            parameters,
            lambda at: self.evaluate(trials, seed, at).success_rate,
        )

    def evidence(self, trials: int = 50, seed: int = 0) -> Evidence | None:
        """Measure whether the policy adapts; None for a method that is not meant to.

        Altered policies run the trials that `evaluate` runs with the same arguments.
        """
        config, measure = self.config, find_method(self.config.method).evidence
        if measure is None:
            return None
        simulator = Simulator(self.task, config.regime, physics=config.physics)
        subject = Subject(
            self.policy,
            self.task,
            simulator,
            self.regime,
            config.settings,
            config.seed,
            trials,
            seed,
            candidates=[candidate.policy for candidate in self.candidates],
            returns=returns_of(self.adaptation_trials).tolist(),
        )
        return measure(subject)

    def trials(
        self,
        trials: int = 50,
        seed: int = 0,
        regime: Place = None,
        record: Mapping[str, Recorder] | None = None,
    ) -> Trials:
        """The episodes behind `evaluate`, with whatever `record` reads from the scene."""
        regime = regime or self.regime
        policy = self.informed_policy(regime)
        return run_trials(self.task, policy, regime, trials, seed, record, self.threads)

    def informed_policy(self, regime: str | Path | Regime) -> Policy:
        """`policy`, but one that `needs_adapting` is told each simulation's true context."""
        if not self.needs_adapting:
            return self.policy
        return Encoded.of(self.policy, reference_simulator(self.task, regime))

    def _place(self, regime: Place, world: Place) -> Regime:
        if regime and world:
            raise CrossgapError("give a regime or a world, not both")
        if not world:
            return Regime.load(regime or self.regime)
        record = self.config.adaptation
        return record.job_in(World.load(world)) if record else World.load(world)


def candidate_folder(run: Path, number: int) -> Path:
    """Where a latent run keeps one of its candidates."""
    return run / "candidates" / str(number)


def read_records(path: Path, kind: type[Record], lines: bool = True) -> list[Record]:
    """The JSON records in a file: one on each line, or one in all."""
    data = path.read_bytes()
    try:
        return [kind.model_validate_json(x) for x in (lines and data.splitlines()) or [data]]
    except ValueError:
        raise damaged(path, f"it does not hold records of the kind {kind.__name__}") from None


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
