"""Selection: ranking candidates by a rollout estimate of their objective."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from crossgap.evaluate.rollout import roll_out
from crossgap.learn.gaussians import divergence
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.latent.policy import Sampling, encode
from crossgap.methods.latent.settings import LatentSettings
from crossgap.policy import Policy
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream

_EPISODES = 256


class Rating(BaseModel):
    """One candidate's means over the training contexts.

    Attributes:
        index: soft_return − β · divergence. The largest wins.
        soft_return: Σ γᵗ (r − α log π), with the candidate's own temperature α.
        plain_return: Σ r.
        divergence: KL(q(z|c) ‖ N(0, I)), in nats.
    """

    index: float
    soft_return: float
    plain_return: float
    divergence: float


class Selection(BaseModel):
    """Every candidate's rating, and the number of the best."""

    selected: int
    candidates: list[Rating]


def rate(
    policies: Sequence[Policy], template: Simulator, settings: LatentSettings, seed: int
) -> list[Rating]:
    """Roll every candidate out on the same episodes of the training regime, with the same β."""
    simulator = template.resized(_EPISODES)
    discounts = settings.discount ** np.arange(simulator.task.horizon)[:, None]
    units = [policy.weights["reward_unit"][0] for policy in policies]
    # The encoder's loss pays the divergence at every step, and the objective once an episode.
    beta = settings.kl_weight * discounts.sum() * np.mean(units)
    ratings = []
    for policy, unit in zip(policies, units, strict=True):
        weights = policy.weights
        context = Dynamics.stored_in(weights, simulator.parameters)
        simulator.seed(Stream.SELECTION.of(seed))
        simulator.reset()
        sampling = Sampling(weights, context, simulator.action_size)
        rng = np.random.default_rng(Stream.SELECTION.of(seed))
        episodes = roll_out(simulator, sampling, watch=["log_chance"], rng=rng)
        temperature = unit * np.exp(weights["log_temperature"][0])
        soft = episodes.reward - temperature * episodes.records["log_chance"][..., 0]
        soft_return = np.sum(discounts * soft, where=episodes.valid) / _EPISODES
        cost = 0.0
        if settings.conditioning == "latent":
            cost = divergence(*encode(weights, context(simulator.parameters.values))).mean()
        ratings.append(
            Rating(
                index=soft_return - beta * cost,
                soft_return=soft_return,
                plain_return=np.sum(episodes.reward, where=episodes.valid) / _EPISODES,
                divergence=cost,
            )
        )
    return ratings
