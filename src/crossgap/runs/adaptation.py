"""Adapting a latent run to a target, with every trial saved."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossgap.arrays import Array
from crossgap.errors import CrossgapError, validated
from crossgap.evaluate.metrics import outcomes
from crossgap.evaluate.rollout import roll_out
from crossgap.evaluate.worlds.world import World, reference_simulator
from crossgap.files import write_text
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.latent.policy import LatentPolicy
from crossgap.methods.latent.search import Trial, lasting_return, make_search, returns_of
from crossgap.runs.config import AdaptationRecord
from crossgap.runs.files import read_arrays
from crossgap.runs.run import CONFIG, POLICY, TRIALS, Run, read_config
from crossgap.runs.writer import RunWriter, locked
from crossgap.sim.regime import Regime
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream

MOST_TRIALS = 2000


@dataclass(frozen=True)
class Proposal:
    """What to try next.

    Attributes:
        number: of the trial, from 0.
        z: (size,) its latent.
        policy: the frozen networks with that latent.
    """

    number: int
    z: Array
    policy: LatentPolicy


class Adaptation:
    """Ask for a policy, run it on the target, and tell its return.

    After each `tell`, `out` is a run with the best latent so far. Opening the same `out` again
    goes on from its trials.

    Args:
        run: a run of the latent method.
        out: a new folder, or that of the same adaptation.
        search: "guided" or "tpe".
        seed: of the search.
        target: for a simulated target, its parameters by name; see `adapt`.
        world: for a simulated target, its world.
        robot: for a robot, a name that tells it from others.

    Attributes:
        trials: all so far.
    """

    def __init__(
        self,
        run: Run | str | Path,
        out: str | Path,
        search: str = "guided",
        seed: int = 0,
        target: Mapping[str, float] | None = None,
        world: World | None = None,
        robot: str | None = None,
    ) -> None:
        self._source = source = run if isinstance(run, Run) else Run(run)
        self._folder = folder = Path(out)
        weights = latent_weights(source)
        self._policy = LatentPolicy(weights)
        data: dict = {"source": source.checksum, "target": target or {}, "search": search.lower()}
        data |= {"seed": seed, "world": world, "robot": robot}
        record = validated(AdaptationRecord, data, "the adaptation")
        self._search = make_search(search, weights, seed)
        task = source.config.task.seen_from(folder, source.path)
        self._config = source.config.model_copy(update={"adaptation": record, "task": task})
        self.trials: list[Trial] = []
        if (folder / CONFIG).exists():
            _require_same(read_config(folder).adaptation, record, folder)
            self.trials = Run(folder).adaptation_trials
        with locked(folder):  # fails now, before a rollout is spent, if the folder is unusable
            RunWriter(folder).start(self._config)

    def ask(self) -> Proposal:
        """The next trial. Until it is told, asking again gives the same one."""
        z = self._search.propose(*self._arrays())
        return Proposal(len(self.trials), z, self._policy.with_latent(z))

    def tell(self, proposal: Proposal, total_reward: float | None) -> None:
        """Record a proposal's return, where more is better; None if its rollout was unsafe."""
        if proposal.number != len(self.trials):
            raise CrossgapError(f"trial {proposal.number} is not the one that is due; ask again")
        if total_reward is not None and not math.isfinite(total_reward):
            raise CrossgapError(f"a trial's return must be a finite number, not {total_reward}")
        with locked(self._folder):
            if Run(self._folder).adaptation_trials != self.trials:
                raise CrossgapError(f"another process has added trials to {self._folder}")
            trials = [*self.trials, Trial(z=proposal.z.tolist(), total_reward=total_reward)]
            write_text(self._folder / TRIALS, "".join(f"{t.model_dump_json()}\n" for t in trials))
            self.trials = trials
            self._publish(finished=False)

    def finish(self) -> Run:
        """The adapted run. More trials can still be added later."""
        if not self.trials:
            raise CrossgapError("an adaptation needs at least one trial")
        with locked(self._folder):
            self._publish(finished=True)
        return Run(self._folder, self._source.given_task)

    def _arrays(self) -> tuple[Array, Array]:
        return np.array([t.z for t in self.trials]), returns_of(self.trials)

    def _publish(self, finished: bool) -> None:
        best = self.trials[self._search.choose(*self._arrays())]
        writer, steps = RunWriter(self._folder), read_arrays(self._source.path / POLICY)[1]["steps"]
        if finished or len(self.trials) == 1:
            writer.save_metrics(self._source.metrics)
        writer.save_policy(self._policy.with_latent(np.array(best.z)).weights, steps, finished)


def adapt(
    run: Run | str | Path,
    target: Mapping[str, float],
    *,
    out: str | Path,
    world: str | Path | Regime | None = None,
    trials: int = 30,
    search: str = "guided",
    seed: int = 0,
    on_trial: Callable[[Trial], object] | None = None,
) -> Run:
    """Search the latent that suits a simulated target, on the reference physics.

    Args:
        run: a run of the latent method.
        target: parameter values by name, as in `{"restitution": 0.7}`. Factors of the context that
            are left out take their nominal values. The search sees only the rollouts' returns.
        out: a new folder, or that of the same adaptation, to go on with.
        world: where the target is; by default, the training regime.
        trials: rollouts in all.
        search: "guided" or "tpe".
        seed: of the search and the rollouts.
        on_trial: called after each trial is saved.
    """
    require_trials(trials)
    source = run if isinstance(run, Run) else Run(run)
    record = simulated_target(source, target, world)
    simulator = reference_simulator(source.task, record.applied_to(source.config.regime), threads=1)
    adaptation = Adaptation(source, out, search, seed, record.target, record.world)
    while len(adaptation.trials) < trials:
        proposal = adaptation.ask()
        simulator.seed((*Stream.SEARCH.of(seed), proposal.number))
        simulator.reset()
        episodes = roll_out(simulator, proposal.policy)
        scores = outcomes(episodes, simulator.task)
        if scores.broken[0]:
            raise CrossgapError(f"the target blew up in a rollout: {simulator.last_blow_up}")
        total = lasting_return(
            scores.total_reward, scores.fell, episodes.length, source.task.horizon
        )
        adaptation.tell(proposal, total.item())
        if on_trial:
            on_trial(adaptation.trials[-1])
    return adaptation.finish()


def simulated_target(
    run: Run, target: Mapping[str, float], world: str | Path | Regime | None
) -> AdaptationRecord:
    """The arguments of `adapt`, checked and with every factor of the context named in full."""
    parameters = Simulator(run.task, run.config.regime).parameters
    context = Dynamics.stored_in(latent_weights(run), parameters)
    place = World.load(world) if world else None
    data = {"source": "", "target": context.target(target, complete=not place), "world": place}
    return validated(AdaptationRecord, data, "the target")


def require_trials(trials: int) -> None:
    """Refuse a number of rollouts that no search can use."""
    if not 1 <= trials <= MOST_TRIALS:
        raise CrossgapError(f"trials must be from 1 to {MOST_TRIALS:,}, not {trials}")


def latent_weights(run: Run) -> Mapping[str, Array]:
    """The run's weights, or an error if it has no latent to search."""
    if not isinstance(run.policy, LatentPolicy) or not run.weights["z"].size:
        raise CrossgapError(f"{run.path} has no latent to adapt; train with --method latent")
    return run.weights


def _require_same(stored: AdaptationRecord | None, asked: AdaptationRecord, folder: Path) -> None:
    if stored is None:
        raise CrossgapError(f"{folder} already holds a run; choose another folder")
    for key, value in stored:
        if getattr(asked, key) != value:
            detail = {"source": "another policy", "world": "another world"}.get(
                key, f"the {key} {value}"
            )
            raise CrossgapError(
                f"{folder} holds an adaptation with {detail}; choose another folder"
            )
