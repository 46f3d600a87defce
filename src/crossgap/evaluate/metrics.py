"""The paper's measures of an episode."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.episodes import Episodes

if TYPE_CHECKING:
    from crossgap.runtime.metadata import Metadata
    from crossgap.sim.task import Task


class Outcomes(NamedTuple):
    """Each entry is (episodes,).

    Attributes:
        success: every step of the task's `settle_time` met the goal. For an episode that the task
            finished early, its last step did. Never after a fall or a blow-up.
        final_cost: the highest cost over those steps.
        cumulative_cost: the sum of the costs. After a fall or a blow-up, the last valid cost counts
            for each step up to the horizon.
        total_reward: the undiscounted return.
        fell: ended in a fall.
        broken: ended in a blow-up.
    """

    success: Array
    final_cost: Array
    cumulative_cost: Array
    total_reward: Array
    fell: Array
    broken: Array


def held_costs(episodes: Episodes) -> Array:
    """(steps, episodes) costs, with each episode's last valid one repeated up to the horizon."""
    steps = np.arange(len(episodes.cost))[:, None]
    return np.take_along_axis(episodes.cost, np.minimum(steps, episodes.length - 1).clip(0), axis=0)


def outcomes(episodes: Episodes, task: "Task | Metadata") -> Outcomes:
    """Score each episode."""
    horizon = len(episodes.cost)
    steps = np.arange(horizon)[:, None]
    cost = held_costs(episodes)
    settle = max(1, round(task.settle_time / task.control_period))
    judged = np.where(episodes.finished, steps == episodes.length - 1, steps >= horizon - settle)
    return Outcomes(
        success=(episodes.success | ~judged).all(axis=0) & ~episodes.fell & ~episodes.broken,
        final_cost=cost.max(axis=0, where=judged, initial=-np.inf),
        cumulative_cost=cost.sum(axis=0, where=episodes.valid | ~episodes.finished),
        total_reward=episodes.reward.sum(axis=0, where=episodes.valid),
        fell=episodes.fell,
        broken=episodes.broken,
    )
