"""EPI's policy, and the networks around it."""

import numpy as np

from crossgap.arrays import Array
from crossgap.learn.gaussians import log_chance
from crossgap.learn.networks import joined, mlp, standardise, tanh
from crossgap.methods.conservative.policy import act
from crossgap.methods.history import AGE, HISTORY, differenced, empty_history, pushed
from crossgap.policy import ACTION, CONTEXT, PROBING, Arrays, Policy
from crossgap.sim.snapshot import section


def spans(window: Array, frame: int, span: int, changes: bool) -> Array:
    """(..., spans, span) every run of consecutive frames in (..., steps × frame) windows.

    A frame is an observation and the action before it. `changes` makes each `differenced`.
    """
    starts = range(0, window.shape[-1] - span + 1, frame)
    runs = window.__array_namespace__().stack([window[..., i : i + span] for i in starts], axis=-2)
    return differenced(runs, frame if changes else 0)


def embed(embedder: Arrays, runs: Array) -> Array:
    """z within ±1, from the mean of the embedder's outputs on a window's `spans`."""
    return tanh(mlp(embedder, standardise(runs, embedder)).mean(axis=-2))


def predict(predictor: Arrays, inputs: Array, embedding: Array | None, squashed: bool) -> Array:
    """Where (..., size) states and actions lead, with or without knowing the embedding."""
    output = mlp(predictor, inputs if embedding is None else joined(inputs, embedding))
    return tanh(output) if squashed else output


class EpiPolicy(Policy):
    """Probes for a few steps, embeds what happened, and then acts on that embedding."""

    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        self._probe, self._embedder = section(weights, "probe"), section(weights, "embedder")
        self._steps, self._size, self._actions, *self._spans = weights["sizes"].tolist()

    def initial_state(self, count: int) -> Arrays:
        sizes = {CONTEXT: self._size, PROBING: 1}
        own = {name: np.zeros((count, size), np.float32) for name, size in sizes.items()}
        return own | empty_history(count, self._steps * self._spans[0], self._actions)

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        observation, age = inputs["observation"], state[AGE]
        xp, probing = observation.__array_namespace__(), age < self._steps
        history = pushed(state, joined(observation, state[ACTION]))
        history = xp.where(age <= self._steps, history, state[HISTORY])
        context = embed(self._embedder, spans(history, *self._spans))
        task_action = act(self.weights, joined(observation, context))
        action = xp.where(probing, act(self._probe, observation), task_action)
        memory = {CONTEXT: context, PROBING: probing.astype(xp.float32), HISTORY: history}
        return memory | {AGE: age + 1, ACTION: action}, action


class ExploringProbe(Policy):
    """The probing policy with Gaussian noise. Its state holds the draw and the draw's chance."""

    reads = ("observation", "noise")

    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        self._probe = section(weights, "probe")
        self.noise_size = len(self._probe["log_spread"])

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        probe, noise = self._probe, inputs["noise"]
        draw = act(probe, inputs["observation"]) + np.exp(probe["log_spread"]) * noise
        chance = log_chance(noise, probe["log_spread"])
        return {"draw": draw, "log_chance": chance[:, None]}, draw.clip(-1, 1)
