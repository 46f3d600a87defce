"""Diagonal Gaussians, for NumPy and JAX arrays alike."""

import math

from crossgap.arrays import Array
from crossgap.learn.networks import tanh

_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)
_WIDEST, _NARROWEST = 1.0, -5.0  # log spreads


def gaussian(output: Array) -> tuple[Array, Array]:
    """The mean and the softly bounded log spread in a network's (..., 2 × size) output."""
    size = output.shape[-1] // 2
    share = 0.5 + 0.5 * tanh(output[..., size:] + 0.5)
    return output[..., :size], _NARROWEST + (_WIDEST - _NARROWEST) * share


def log_chance(noise: Array, log_spread: Array) -> Array:
    """The log density of the draw mean + spread · noise, summed over the last axis."""
    return -(0.5 * noise**2 + log_spread + _LOG_ROOT_TWO_PI).sum(axis=-1)


def squashed_draw(output: Array, noise: Array) -> tuple[Array, Array]:
    """The tanh of a draw from `gaussian(output)`, and its (..., 1) log density."""
    xp = output.__array_namespace__()
    mean, log_spread = gaussian(output)
    raw = mean + xp.exp(log_spread) * noise
    log_slope = 2 * (math.log(2) - xp.logaddexp(raw, -raw))  # log(1 − tanh²), without overflow
    return tanh(raw), (log_chance(noise, log_spread) - log_slope.sum(axis=-1))[..., None]


def divergence(mean: Array, log_spread: Array) -> Array:
    """KL(N(mean, spread²) ‖ N(0, I)), summed over the last axis."""
    xp = mean.__array_namespace__()
    return 0.5 * (mean**2 + xp.exp(2 * log_spread) - 1 - 2 * log_spread).sum(axis=-1)
