"""The one training loop."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
from threadpoolctl import threadpool_limits

from crossgap.errors import CrossgapError
from crossgap.learn.blow_ups import BlowUpWatch
from crossgap.learn.interrupt import deferred_interrupt
from crossgap.learn.progress import Metrics, Progress
from crossgap.learn.stage import Stage
from crossgap.learn.store import Store
from crossgap.learn.validation import Validation
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator
from crossgap.sim.snapshot import capture, prefixed, restore, section

CHECKPOINT_SECONDS = 5.0
CHECKPOINT_SHARE = 0.02

OnProgress = Callable[[Progress], object] | None


class TrainingLoop:
    """Runs a method's stages. Each collects and learns at the same time, in rounds.

    In each round the learner updates on the data of earlier rounds, while the simulations follow
    the policy from before that update. Neither waits on the other's timing, so the result is the
    same on any number of cores. Checkpoints fall between rounds.

    Args:
        simulator: of the task, regime and physics to validate on.
        stages: in order.
        seed: the run's.
        store: gets the results, and may hold a checkpoint to go on from.
        inherited: gives the weights that the first stage begins from.
    """

    def __init__(
        self,
        simulator: Simulator,
        stages: Sequence[Stage],
        seed: int,
        store: Store,
        inherited: Callable[[], Arrays] = dict,
    ) -> None:
        self._simulator, self._stages, self._seed, self._store = simulator, stages, seed, store
        self._blow_ups = BlowUpWatch(store)
        self._history: list[Metrics] = []
        self._started, self._cpu_started = time.monotonic(), time.process_time()
        self._earlier_steps = self._earlier_episodes = 0
        checkpoint = store.load_checkpoint()
        if checkpoint is None:
            self._begin(0, inherited())
        else:
            self._resume(*checkpoint)

    def run(self, on_progress: OnProgress = None) -> None:
        """Train to the end of the last stage."""
        with (
            threadpool_limits(1, "blas"),
            ThreadPoolExecutor(1) as beside,
            deferred_interrupt() as interrupted,
        ):
            self._run_stage(beside, interrupted, on_progress)
            while not self._is_last:
                self._earlier_steps += self._collector.steps
                self._earlier_episodes += self._collector.episodes
                self._begin(self._index + 1, self._selected or self._learner.policy().weights)
                self._checkpoint()
                self._run_stage(beside, interrupted, on_progress)
        self._publish(finished=True)

    @property
    def _is_last(self) -> bool:
        return self._index == len(self._stages) - 1

    @property
    def _steps(self) -> int:
        return self._earlier_steps + self._collector.steps

    def _begin(self, index: int, inherited: Arrays) -> None:
        self._index, self._inherited = index, inherited
        self._stage = stage = self._stages[index]
        self._collector, self._learner = stage.begin(inherited)
        episodes = stage.settings.validation_episodes
        self._validation = Validation(stage.simulator or self._simulator, episodes, self._seed)
        self._selected: Arrays = {}

    def _run_stage(self, beside: ThreadPoolExecutor, stop: Event, on_progress: OnProgress) -> None:
        stage, collector = self._stage, self._collector
        total = self._earlier_steps + sum(s.settings.steps for s in self._stages[self._index :])
        next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS
        self._prepared = beside.submit(self._learner.prepare)
        while collector.steps < stage.settings.steps:
            before = self._validations_due()
            loss = self._round(beside)
            if stage.validated and self._validations_due() > before:
                self._validate(loss)
            if on_progress:
                latest = self._history[-1] if self._history else None
                policy = self._learner.policy()
                on_progress(Progress(self._steps, total, policy, latest, stage.name))
            if stop.is_set() or time.monotonic() >= next_checkpoint:
                next_checkpoint = self._checkpoint()
            if stop.is_set():
                raise KeyboardInterrupt

    def _round(self, beside: ThreadPoolExecutor) -> float | None:
        settings, collector = self._stage.settings, self._collector
        policy, update = self._learner.policy(exploring=True), None
        if collector.steps >= settings.random_steps:
            self._prepared.result()
            update = beside.submit(self._learner.update, collector.steps / settings.steps)
        experience = collector.collect(policy, self._blow_ups)
        loss = update.result() if update else None
        if loss is not None and not np.isfinite(loss):
            raise CrossgapError(
                f"training diverged after {self._steps:,} steps: the loss in stage "
                f"{self._stage.name!r} is {loss}; lower its learning rate"
            )
        self._learner.remember(experience)
        return loss

    def _validations_due(self) -> int:
        settings = self._stage.settings
        return self._collector.steps * settings.validations // settings.steps

    def _validate(self, loss: float | None) -> None:
        policy = self._learner.policy()
        scores = self._validation.run(policy)
        metrics = Metrics(
            stage=self._stage.name,
            steps=self._steps,
            seconds=time.monotonic() - self._started,
            cpu_seconds=time.process_time() - self._cpu_started,
            episodes=self._earlier_episodes + self._collector.episodes,
            blow_ups=self._blow_ups.count,
            training_return=self._collector.take_mean_return(),
            critic_loss=loss,
            validation_success=scores.success.mean(),
            validation_return=scores.total_reward.mean(),
            validation_cost=scores.final_cost.mean(),
            selected=self._validation.selects(scores),
        )
        self._history.append(metrics)
        if metrics.selected:
            self._selected = policy.weights
        self._publish(finished=False)

    def _publish(self, finished: bool) -> None:
        self._store.save_metrics(self._history)
        if self._is_last:
            steps = max(metrics.steps for metrics in self._history if metrics.selected)
            self._store.save_policy(self._selected, steps, finished)

    def _checkpoint(self) -> float:
        """Save everything. Returns when the next one is due, which keeps their cost low."""
        start = time.monotonic()
        arrays = (
            prefixed(self._learner.snapshot(), "learner")
            | prefixed(self._collector.snapshot(), "collector")
            | prefixed(self._selected, "selected")
            | prefixed(self._inherited, "inherited")
            | capture(self._parts())
        )
        notes = {
            "history": [metrics.model_dump() for metrics in self._history],
            "seconds": start - self._started,
            "cpu_seconds": time.process_time() - self._cpu_started,
            "earlier": [self._index, self._earlier_steps, self._earlier_episodes],
        }
        self._store.save_checkpoint(arrays, notes)
        cost = time.monotonic() - start
        return start + max(cost / CHECKPOINT_SHARE, CHECKPOINT_SECONDS)

    def _resume(self, arrays: Arrays, notes: dict) -> None:
        index, self._earlier_steps, self._earlier_episodes = notes.get("earlier", (0, 0, 0))
        self._begin(index, section(arrays, "inherited"))
        self._learner.restore(section(arrays, "learner"))
        self._collector.restore(section(arrays, "collector"))
        self._selected = section(arrays, "selected")
        restore(self._parts(), arrays)
        self._history = [Metrics(**entry) for entry in notes["history"]]
        self._started -= notes["seconds"]
        self._cpu_started -= notes.get("cpu_seconds", 0.0)

    def _parts(self) -> dict[str, object]:
        return {"validation": self._validation, "blow_ups": self._blow_ups}
