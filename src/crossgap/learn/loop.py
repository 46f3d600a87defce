"""The one training loop."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from crossgap.errors import CrossgapError
from crossgap.learn.blow_ups import BlowUpWatch
from crossgap.learn.collector import Collector
from crossgap.learn.interrupt import deferred_interrupt
from crossgap.learn.learner import Learner
from crossgap.learn.progress import Metrics, Progress
from crossgap.learn.settings import Settings
from crossgap.learn.store import Store
from crossgap.learn.validation import Validation
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator
from crossgap.sim.snapshot import capture, prefixed, restore, section

CHECKPOINT_SECONDS = 5.0
CHECKPOINT_SHARE = 0.02


class TrainingLoop:
    """Collects and learns at the same time, in rounds.

    In each round the learner updates on the data of earlier rounds, while the simulations follow
    the policy from before that update. Neither waits on the other's timing, so the result is the
    same on any number of cores. Checkpoints fall between rounds.
    """

    def __init__(
        self, simulator: Simulator, learner: Learner, settings: Settings, seed: int, store: Store
    ) -> None:
        self._learner, self._settings, self._store = learner, settings, store
        self._blow_ups = BlowUpWatch(simulator, store)
        self._collector = Collector(simulator, settings, seed, self._blow_ups)
        self._validation = Validation(simulator, settings.validation_episodes, seed)
        self._history: list[Metrics] = []
        self._selected: Arrays = {}

    def run(self, on_progress: Callable[[Progress], object] | None = None) -> None:
        """Train to the end of the budget, from the store's checkpoint if it has one."""
        self._started = time.monotonic()
        self._resume()
        settings, collector = self._settings, self._collector
        next_checkpoint = time.monotonic() + CHECKPOINT_SECONDS
        with (
            threadpool_limits(1, "blas"),
            ThreadPoolExecutor(1) as beside,
            deferred_interrupt() as interrupted,
        ):
            self._prepared = beside.submit(self._learner.prepare)
            while collector.steps < settings.steps:
                before = collector.steps
                loss = self._round(beside)
                if self._validations_by(collector.steps) > self._validations_by(before):
                    self._validate(loss)
                if on_progress:
                    latest = self._history[-1] if self._history else None
                    on_progress(
                        Progress(collector.steps, settings.steps, self._learner.policy(), latest)
                    )
                if interrupted.is_set() or time.monotonic() >= next_checkpoint:
                    next_checkpoint = self._checkpoint()
                if interrupted.is_set():
                    raise KeyboardInterrupt
        self._publish(finished=True)

    def _round(self, beside: ThreadPoolExecutor) -> float | None:
        settings, collector = self._settings, self._collector
        policy, update = self._learner.policy(exploring=True), None
        if collector.steps >= settings.random_steps:
            self._prepared.result()
            update = beside.submit(self._learner.update, collector.steps / settings.steps)
        experience = collector.collect(policy, settings.round_length)
        loss = update.result() if update else None
        if loss is not None and not np.isfinite(loss):
            raise CrossgapError(
                f"training diverged after {collector.steps:,} steps: the critic's loss is {loss}; "
                "lower learning_rate"
            )
        self._learner.remember(experience)
        return loss

    def _validations_by(self, steps: int) -> int:
        return steps * self._settings.validations // self._settings.steps

    def _validate(self, loss: float | None) -> None:
        policy = self._learner.policy()
        scores = self._validation.run(policy)
        metrics = Metrics(
            steps=self._collector.steps,
            seconds=time.monotonic() - self._started,
            episodes=self._collector.episodes,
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
        steps = max(metrics.steps for metrics in self._history if metrics.selected)
        self._store.save_policy(self._selected, steps, finished)

    def _checkpoint(self) -> float:
        """Save everything. Returns when the next one is due, which keeps their cost low."""
        start = time.monotonic()
        arrays = (
            prefixed(self._learner.snapshot(), "learner")
            | prefixed(self._collector.snapshot(), "collector")
            | prefixed(self._selected, "selected")
            | capture(self._parts())
        )
        history = [metrics.model_dump() for metrics in self._history]
        self._store.save_checkpoint(arrays, {"history": history, "seconds": start - self._started})
        cost = time.monotonic() - start
        return start + max(cost / CHECKPOINT_SHARE, CHECKPOINT_SECONDS)

    def _resume(self) -> None:
        checkpoint = self._store.load_checkpoint()
        if checkpoint is None:
            return
        arrays, notes = checkpoint
        self._learner.restore(section(arrays, "learner"))
        self._collector.restore(section(arrays, "collector"))
        self._selected = section(arrays, "selected")
        restore(self._parts(), arrays)
        self._history = [Metrics(**entry) for entry in notes["history"]]
        self._started -= notes["seconds"]

    def _parts(self) -> dict[str, object]:
        return {"validation": self._validation, "blow_ups": self._blow_ups}
