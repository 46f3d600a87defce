"""Adam with a learning rate that is given at each step."""

from typing import Any

import jax
import numpy as np
import optax

Tree = Any

_ADAM = optax.scale_by_adam()


def zero_moments(weights: Tree) -> Tree:
    """The optimiser's state before any step."""
    # Zeros from NumPy: running `init` itself would compile a kernel for each shape.
    shapes = jax.eval_shape(_ADAM.init, weights)
    return jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)


def descend(weights: Tree, gradient: Tree, moments: Tree, rate: Any) -> tuple[Tree, Tree]:
    """The weights and moments after one step."""
    direction, moments = _ADAM.update(gradient, moments)
    return jax.tree.map(lambda weight, step: weight - rate * step, weights, direction), moments
