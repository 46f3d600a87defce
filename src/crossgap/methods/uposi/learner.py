"""Training the online system identification network."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.inputs import internals
from crossgap.learn.adam import descend, zero_moments
from crossgap.learn.episodes import Recent
from crossgap.learn.moments import Moments
from crossgap.learn.networks import mlp_weights
from crossgap.learn.stage import Learner
from crossgap.learn.trees import flattened, on_host, refilled
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.history import HISTORY, differenced
from crossgap.methods.uposi.policy import Informed, UposiPolicy, estimate, votes
from crossgap.methods.uposi.settings import UposiSettings
from crossgap.policy import Arrays, Policy
from crossgap.sim.simulator import Simulator
from crossgap.sim.snapshot import Snapshot, capture, prefixed, restore, section
from crossgap.sim.streams import Stream


class EstimatorLearner(Learner):
    """Regresses the dynamics on rollouts of the frozen universal policy.

    The first `informed_episodes` act on the true dynamics, and the rest on the estimates.
    """

    def __init__(
        self, simulator: Simulator, universal: Arrays, settings: UposiSettings, seed: int
    ) -> None:
        self._settings = settings
        self._rng = np.random.default_rng(Stream.LEARNER.of(seed))
        self._dynamics = Dynamics.stored_in(universal, simulator.parameters)
        size, extra = len(self._dynamics), internals(simulator).shape[1]
        inputs = settings.history * (simulator.observation_size + extra + simulator.action_size)
        outputs = size * (2 if settings.estimator_pools else 1)
        self._frame = inputs // settings.history if settings.scaling == "running" else 0
        sizes = np.array([size, outputs, simulator.action_size, extra, self._frame])
        self._universal = {**universal, "sizes": sizes}
        weights = mlp_weights([inputs, *settings.estimator_layers, outputs], self._rng)
        self._state = weights, zero_moments(weights)
        self._histories, self._recent = Moments(inputs), Recent(settings.estimator_replay)
        self._episodes = 0
        self._update = jax.jit(self._learn)

    def remember(self, experience: Episodes) -> None:
        history, valid = differenced(experience.records[HISTORY], self._frame), experience.valid
        history[~valid] = 0
        truth = self._dynamics(experience.records["values"]).astype(np.float32)
        self._recent.add(history=history.swapaxes(0, 1), valid=valid.T, truth=truth)
        self._episodes += len(truth)
        if self._settings.scaling == "running":
            self._histories.add(history[valid])

    def update(self, progress: float) -> float | None:
        settings, losses = self._settings, []
        if not self._recent:
            return None
        rate, scaling = (
            settings.estimator_rate * settings.pace_at(progress),
            self._histories.scaling(),
        )
        for _ in range(settings.estimator_updates):
            batch = self._recent.sample(settings.estimator_batch, self._rng)
            seed = self._rng.integers(2**31)
            self._state, loss = self._update(self._state, batch, scaling, rate, seed)
            losses.append(float(loss))
        return float(np.mean(losses))

    def policy(self, exploring: bool = False) -> Policy:
        estimator = prefixed(on_host(self._state[0]) | self._histories.scaling(), "estimator")
        policy = UposiPolicy(self._universal | estimator)
        if exploring and self._episodes < self._settings.informed_episodes:
            return Informed(self._universal, self._dynamics, policy)
        return policy

    def snapshot(self) -> Snapshot:
        recent = prefixed(self._recent.snapshot(), "recent")
        return flattened(self._state, "state") | capture(self._parts()) | recent

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self._state = refilled(self._state, snapshot, "state")
        restore(self._parts(), snapshot)
        self._recent.restore(section(snapshot, "recent"))

    def _parts(self) -> dict[str, object]:
        return {"own": self, "histories": self._histories}

    def _loss(self, weights: Arrays, batch: Arrays, scaling: Arrays, seed: Any) -> jax.Array:
        """The mean squared error of the estimates, over every valid step."""
        keep, size = 1 - self._settings.estimator_dropout, len(self._dynamics)
        keys = iter(jax.random.split(jax.random.key(seed), len(self._settings.estimator_layers)))

        def activation(x: Any) -> Any:
            if keep == 1:
                return jnp.tanh(x)
            return jnp.tanh(x) * jax.random.bernoulli(next(keys), keep, x.shape) / keep

        tally = votes({**weights, **scaling}, batch["history"], size, activation)
        if self._settings.estimator_pools:
            tally = tally.cumsum(axis=1)
        errors = ((estimate(tally, size) - batch["truth"][:, None]) ** 2).mean(axis=-1)
        return jnp.sum(errors * batch["valid"]) / batch["valid"].sum().clip(1)

    def _learn(self, state: Any, batch: Arrays, scaling: Arrays, rate: Any, seed: Any) -> Any:
        loss, gradient = jax.value_and_grad(self._loss)(state[0], batch, scaling, seed)
        return descend(state[0], gradient, state[1], rate), loss
