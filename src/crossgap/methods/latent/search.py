"""Searching z from the returns of rollouts. The first rollout is always at z = 0.

A search keeps no state: its proposal follows from the seed and the trials so far, so an
interrupted adaptation goes on exactly.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, FiniteFloat

from crossgap.arrays import Array
from crossgap.errors import lookup
from crossgap.methods.latent.policy import encode
from crossgap.policy import Arrays
from crossgap.sim.streams import Stream

_POOL = 1024
_BEYOND = 1.3  # how far past the training ranges contexts are encoded
_PRIOR_BOUND = 3.0
_LENGTH = 1.5  # of the kernel, in the pool's root mean square radii
_NOISE = 0.05  # as a share of the returns' variance
_OPTIMISM = 1.0
_SPREAD_OUT = 4


class Trial(BaseModel):
    """One rollout on the target. One that had to be stopped has no `total_reward`."""

    z: list[FiniteFloat]
    total_reward: FiniteFloat | None


def lasting_return(
    total_reward: ArrayLike, fell: ArrayLike, steps: ArrayLike, horizon: int
) -> Array:
    """What a search maximises. Where rewards are costs a fall would end them, so they go on."""
    total = np.asarray(total_reward)
    return np.where(fell, np.minimum(total, total * horizon / np.maximum(steps, 1)), total)


def returns_of(trials: Sequence[Trial]) -> Array:
    """(trials,) returns, where a stopped trial's lies below all others."""
    returns = np.array([trial.total_reward for trial in trials], float)
    known = returns[~np.isnan(returns)]
    worst = known.min() - (known.std() or 1) if len(known) else 0.0
    return np.nan_to_num(returns, nan=worst)


class Search(ABC):
    """Trials are (n, size) latents and their (n,) returns."""

    def __init__(self, weights: Arrays, seed: int) -> None:
        self._seed, self._size = seed, len(weights["z"])
        rng = np.random.default_rng(Stream.SEARCH.of(seed))
        contexts = rng.uniform(-_BEYOND, _BEYOND, (_POOL, weights["dynamics.ends"].shape[1]))
        self._pool = encode(weights, contexts)[0].astype(float)

    def propose(self, latents: Array, returns: Array) -> Array:
        """The (size,) latent to try next."""
        return self._propose(latents, returns) if len(returns) else np.zeros(self._size)

    def choose(self, latents: Array, returns: Array) -> int:
        """The trial whose latent is the answer."""
        return int(np.argmax(returns))

    @abstractmethod
    def _propose(self, latents: Array, returns: Array) -> Array: ...


class TpeSearch(Search):
    """The paper's: Optuna's tree-structured Parzen estimator, with its default settings.

    The box is ±3, or wider where the encoder's latents are.
    """

    def _propose(self, latents: Array, returns: Array) -> Array:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        bounds = np.abs(np.vstack([self._pool, latents])).max(axis=0).clip(_PRIOR_BOUND).tolist()
        space: dict = {
            f"z{axis}": optuna.distributions.FloatDistribution(-bound, bound)
            for axis, bound in enumerate(bounds)
        }
        seed = np.random.default_rng((self._seed, len(returns))).integers(2**32)
        sampler = optuna.samplers.TPESampler(seed=int(seed))
        study = optuna.create_study(direction="maximize", sampler=sampler)
        for latent, value in zip(latents.tolist(), returns.tolist(), strict=True):
            params = dict(zip(space, latent, strict=True))
            study.add_trial(optuna.create_trial(params=params, distributions=space, value=value))
        return np.array(list(study.ask(space).params.values()))


class GuidedSearch(Search):
    """Bayesian optimisation among the latents that the encoder gives to plausible contexts.

    Those lie where the policy was trained. A Gaussian process models the return.
    """

    def choose(self, latents: Array, returns: Array) -> int:
        """The best posterior mean, which one lucky rollout sways less than the best return."""
        return int(np.argmax(self._posterior(latents, returns, latents)[0]))

    def _propose(self, latents: Array, returns: Array) -> Array:
        mean, spread = self._posterior(latents, returns, self._pool)
        if len(returns) < _SPREAD_OUT:
            # Too few returns to know their scale: go where the most of the pool is unexplored.
            typical = self._kernel(self._pool, self._pool[:128]).mean(axis=1)
            return self._pool[np.argmax(typical * spread)]
        return self._pool[np.argmax(mean + _OPTIMISM * spread)]

    def _kernel(self, these: Array, those: Array) -> Array:
        """Matérn 3/2."""
        length = _LENGTH * np.sqrt(self._pool.var(axis=0).sum()) + 1e-9
        distance = 3**0.5 * np.linalg.norm(these[:, None] - those, axis=-1) / length
        return (1 + distance) * np.exp(-distance)

    def _posterior(self, latents: Array, returns: Array, at: Array) -> tuple[Array, Array]:
        """The mean and spread of the standardised return at some latents."""
        scores = (returns - returns.mean()) / (returns.std() or 1)
        cross = self._kernel(latents, at)
        covariance = self._kernel(latents, latents) + _NOISE * np.eye(len(latents))
        weights = np.linalg.solve(covariance, cross)
        return scores @ weights, np.sqrt(1 - (cross * weights).sum(axis=0))


SEARCHES: dict[str, type[Search]] = {"guided": GuidedSearch, "tpe": TpeSearch}


def make_search(name: str, weights: Arrays, seed: int) -> Search:
    """The search called `name`, for a policy with these weights."""
    return lookup("search", name.lower(), SEARCHES)(weights, seed)
