"""Which sets of dynamics are probed in a round, and the windows that result."""

from typing import NamedTuple

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.episodes import Episodes
from crossgap.learn.networks import joined
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.epi.settings import EpiSettings
from crossgap.policy import Arrays
from crossgap.sim.parameters import Parameters

WATCHED = ("observation", "next_observation", "draw", "log_chance")
_TRAINING_SHARE = 0.8


class Probes(NamedTuple):
    """Rollouts of the probing policy. Each set has `probe_repeats` of them, side by side.

    Attributes:
        sets: (sets,) their numbers.
        windows: (sets, views, size) frames side by side.
        whole: (sets, views) whether the episode lasted through the window.
        observation: (steps + 1, rollouts, size).
        draw: (steps, rollouts, actions) actions before clipping.
        log_chance: (steps, rollouts) of the draws.
        reward: (steps, rollouts) the task's.
        valid: (steps, rollouts).
    """

    sets: Array
    windows: Array
    whole: Array
    observation: Array
    draw: Array
    log_chance: Array
    reward: Array
    valid: Array


class ProbeSchedule:
    """The first half of a round's rollouts probes training sets, and the rest held-out ones.

    Attributes:
        rollouts: in a round.
        length: of each, in control steps.
    """

    def __init__(
        self, parameters: Parameters, dynamics: Dynamics, sets: Array, settings: EpiSettings
    ) -> None:
        self._parameters, self._sets, self._settings = parameters, sets, settings
        self.dynamics = dynamics
        self.rollouts = 2 * settings.probe_sets * settings.probe_repeats
        self.length = settings.probe_steps * settings.probe_windows

    def draw(self, rng: np.random.Generator) -> tuple[Array, Arrays]:
        """The rollouts' parameters: a set's dynamics, and fresh draws of all else."""
        count, border = self._settings.probe_sets, round(_TRAINING_SHARE * len(self._sets))
        numbers = rng.integers([[0], [border]], [[border], [len(self._sets)]], (2, count)).ravel()
        sets = self._sets[numbers.repeat(self._settings.probe_repeats)]
        values = self.dynamics.imposed(self._parameters.draw(self.rollouts, rng), sets)
        return values, {"sets": numbers}

    def split(self, episodes: Episodes) -> tuple[Probes, Probes]:
        """The probes of training sets and of held-out sets."""
        valid, count = episodes.valid, self._settings.probe_sets
        seen = {name: np.where(valid[..., None], episodes.records[name], 0) for name in WATCHED}
        frames = joined(seen["next_observation"], seen["draw"].clip(-1, 1))
        views = self._settings.probe_windows * self._settings.probe_repeats
        by_set = (
            episodes.records["sets"],
            frames.swapaxes(0, 1).reshape(2 * count, views, -1),
            valid.T.reshape(2 * count, views, -1).all(axis=-1),
        )
        by_rollout = (
            np.concatenate([seen["observation"][:1], seen["next_observation"]]),
            seen["draw"],
            seen["log_chance"][..., 0],
            np.where(valid, episodes.reward, 0).astype(np.float32),
            valid,
        )
        halves = [np.split(entry, 2) for entry in by_set]
        halves += [np.split(entry, 2, axis=1) for entry in by_rollout]
        training, held_out = (Probes(*half) for half in zip(*halves, strict=True))
        return training, held_out
