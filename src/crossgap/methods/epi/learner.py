"""Training the embedding, both predictors and the probing policy together."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.episodes import Episodes
from crossgap.learn import ppo
from crossgap.learn.adam import descend, zero_moments
from crossgap.learn.episodes import Recent
from crossgap.learn.moments import Moments
from crossgap.learn.networks import mlp, mlp_weights, standardise
from crossgap.learn.stage import Learner
from crossgap.learn.trees import flattened, on_host, refilled
from crossgap.methods.epi.losses import prediction_errors, probing_bonus, separation_loss
from crossgap.methods.epi.policy import ExploringProbe, embed, spans
from crossgap.methods.epi.probes import Probes, ProbeSchedule
from crossgap.methods.epi.settings import EpiSettings
from crossgap.methods.epi.vine import Transitions
from crossgap.policy import Arrays, Policy
from crossgap.sim.snapshot import Snapshot, capture, prefixed, restore, section
from crossgap.sim.streams import Stream

_SCALING = ("mean", "scale", "limit")


class ProbeLearner(Learner):
    """Probes of the training sets fit the embedding. Probes of held-out sets reward the policy.

    Args:
        schedule: arranges the probes.
        transitions: under each set.
        start: the conservative policy's weights.
        settings: the stage's.
        seed: the run's.
    """

    def __init__(
        self,
        schedule: ProbeSchedule,
        transitions: Transitions,
        start: Arrays,
        settings: EpiSettings,
        seed: int,
    ) -> None:
        self._schedule, self._data, self._settings = schedule, transitions, settings
        self._rng = rng = np.random.default_rng(Stream.LEARNER.of(seed))
        self._scales = settings.scaling == "running"
        frame, observed = transitions.inputs.shape[1], transitions.targets.shape[2]
        actions, size = frame - observed, settings.embedding_size
        span = min(settings.embedder_span, settings.probe_steps) * frame
        self._spans = frame, span, self._scales
        models = {
            "embedder": mlp_weights([span, *settings.embedder_layers, size], rng),
            "blind": mlp_weights([frame, *settings.predictor_layers, observed], rng),
            "informed": mlp_weights([frame + size, *settings.predictor_layers, observed], rng),
        }
        actor = {name: weight for name, weight in start.items() if name not in _SCALING}
        if not settings.probe_inherits:
            actor = mlp_weights([observed, *settings.actor_layers, actions], rng)
        actor["log_spread"] = np.full(actions, np.log(settings.probe_spread), np.float32)
        critic = mlp_weights([observed, *settings.critic_layers, 1], rng)
        self._state = (models, zero_moments(models)), ppo.State.of(actor, critic)
        self._scaling = {name: start[name] for name in _SCALING}
        sizes = np.array([settings.probe_steps, size, actions, *self._spans])
        self._fixed = prefixed(start, "start") | schedule.dynamics.as_weights() | {"sizes": sizes}
        self._windows, self._rewards = Moments(span), Moments(1)
        self._recent = Recent(settings.probe_replay)
        self._held_out: Probes | None = None
        self._calm = 0.0
        self._fit, self._improve = jax.jit(self._fit_models), jax.jit(self._improve_probe)

    def remember(self, experience: Episodes) -> None:
        training, self._held_out = self._schedule.split(experience)
        whole = training.whole.all(axis=1)
        self._recent.add(windows=training.windows[whole], sets=training.sets[whole])
        if self._scales:
            runs = spans(training.windows[training.whole], *self._spans)
            self._windows.add(runs.reshape(-1, runs.shape[-1]))
            self._rewards.add(experience.reward[experience.valid][:, None])

    def update(self, progress: float) -> float | None:
        settings, rng = self._settings, self._rng
        if not (self._recent and self._held_out):
            return None
        pace, scaling = settings.pace_at(progress), self._windows.scaling()
        (models, probe), losses = self._state, []
        states = np.arange(len(self._data.inputs))
        for _ in range(settings.probe_updates):
            batch = self._recent.sample(settings.probe_batch, rng)
            data = self._subset(batch["sets"], rng.permutation(states)[: settings.predictor_batch])
            models, loss = self._fit(models, batch, data, scaling, pace)
            losses.append(float(loss))
        probes = self._held_out
        picks = rng.integers(probes.reward.size, size=(settings.ppo_steps, settings.ppo_batch))
        data, rewards = self._subset(probes.sets, states), self._rewards.scaling()
        probe = self._improve(probe, models[0], probes, data, scaling, rewards, picks, self._calm)
        # The deployed probe has no noise, so its mean must come to carry the information.
        self._state, self._calm = (models, probe), float(np.log(pace))
        return float(np.mean(losses))

    def policy(self, exploring: bool = False) -> Policy:
        models, actor = on_host((self._state[0][0], self._state[1].actor))
        actor |= self._scaling | {"log_spread": actor["log_spread"] + self._calm}
        models["embedder"] |= self._windows.scaling()
        named = models | {"probe": actor}
        kept = {key: w for name, part in named.items() for key, w in prefixed(part, name).items()}
        return ExploringProbe(self._fixed | kept)

    def snapshot(self) -> Snapshot:
        held_out = prefixed(self._held_out._asdict() if self._held_out else {}, "held_out")
        recent = prefixed(self._recent.snapshot(), "recent")
        return flattened(self._state, "state") | capture(self._parts()) | recent | held_out

    def restore(self, snapshot: Mapping[str, Array]) -> None:
        self._state = refilled(self._state, snapshot, "state")
        restore(self._parts(), snapshot)
        self._recent.restore(section(snapshot, "recent"))
        held_out = section(snapshot, "held_out")
        self._held_out = Probes(**held_out) if held_out else None

    def _parts(self) -> dict[str, object]:
        return {"own": self, "windows": self._windows, "rewards": self._rewards}

    def _subset(self, sets: Array, states: Array) -> Transitions:
        inputs, targets, valid = self._data
        cells = np.ix_(sets, states)
        return Transitions(inputs[states], targets[cells], valid[cells])

    def _errors(self, models: Any, windows: Any, data: Transitions, scaling: Arrays) -> Any:
        embedding = embed({**models["embedder"], **scaling}, spans(windows, *self._spans))
        blind, informed = models["blind"], models["informed"]
        return *prediction_errors(blind, informed, data, embedding, not self._scales), embedding

    def _fit_models(
        self, state: Any, batch: Arrays, data: Transitions, scaling: Arrays, pace: Any
    ) -> Any:
        def loss(models: Any) -> Any:
            without, informed, embedding = self._errors(models, batch["windows"], data, scaling)
            separation = self._settings.separation * separation_loss(embedding, batch["sets"])
            return without.sum() + informed.sum() + separation

        value, gradient = jax.value_and_grad(loss)(state[0])
        return descend(state[0], gradient, state[1], pace * self._settings.predictor_rate), value

    def _improve_probe(
        self,
        state: ppo.State,
        models: Any,
        probes: Probes,
        data: Transitions,
        scaling: Arrays,
        rewards: Arrays,
        picks: Any,
        calm: Any,
    ) -> ppo.State:
        settings = self._settings
        without, informed, _ = self._errors(models, probes.windows, data, scaling)
        bonus = probing_bonus(without, informed, settings.probe_bonus, self._scales) * probes.whole
        by_step = bonus.reshape(-1, settings.probe_windows).T.repeat(settings.probe_steps, axis=0)
        inputs = standardise(probes.observation, self._scaling)
        values = mlp(state.critic, inputs)[..., 0]
        reward = standardise(probes.reward, rewards) + by_step
        last_value = values[-1] * probes.valid[-1]
        returns = ppo.discounted_returns(reward, probes.valid, last_value, settings.ppo_discount)
        advantage = (returns - values[:-1]) * probes.valid
        if self._scales:
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-6)
        samples = ppo.Samples(
            inputs[:-1], probes.draw, probes.log_chance, returns, advantage, probes.valid
        )
        batches = jax.tree.map(lambda entry: jnp.concatenate(entry)[picks], samples)
        return ppo.update(state, batches, settings.ppo_rates, settings.ppo_clip, calm)
