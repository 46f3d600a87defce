"""Scaling rewards so that one set of hyperparameters serves any task."""

from crossgap.arrays import Array
from crossgap.learn.replay import Transitions
from crossgap.learn.settings import Settings
from crossgap.policy import Arrays

_VALUE_SCALE = 5.0


def centred_rewards(data: Transitions, moments: Arrays, gamma: float, caution: Array) -> Array:
    """Rewards whose values are 5·(Q·(1 − γ) − μ)/σ, for the true values Q.

    μ and σ are the mean and deviation of the rewards seen so far. The change is exact at terminal
    steps too, so it leaves the best policy as it is.

    Where rewards are costs, falling ends them, and would pay. So a fall goes on costing
    `caution` · min(0, μ − σ) for every later step.
    """
    mean, deviation = moments["mean"], moments["scale"]
    after_fall = caution * data.fall * (mean - deviation).clip(max=0)
    centred = data.reward * (1 - gamma) + after_fall - mean * (1 - data.discount)
    return _VALUE_SCALE * centred / deviation


def reward_unit(moments: Arrays, settings: Settings) -> Array:
    """(1,): the task's reward that a scaled reward of 1 stands for."""
    spread = moments["scale"]
    if settings.scaling == "running":
        return spread / (_VALUE_SCALE * (1 - settings.discount))
    return spread


def caution_at(progress: float) -> float:
    """Rises from 0 to 1 over the first half of the budget: early caution stalls exploration."""
    return min(2 * progress, 1.0)


def batch_standardised(rewards: Array) -> Array:
    """The paper's scaling: z-scores within each batch of (..., batch, 1) rewards."""
    centred = rewards - rewards.mean(axis=-2, keepdims=True)
    return centred / (rewards.std(axis=-2, keepdims=True) + 1e-6)
