"""The two-branch network, for NumPy and JAX arrays alike.

One branch is a dense layer on the present. The other is a dense layer and an LSTM on frames, each
an observation and the action before it. An MLP follows on both.
"""

from collections.abc import Sequence

import numpy as np

from crossgap.arrays import Array
from crossgap.learn.networks import (
    Activation,
    dense,
    dense_weights,
    joined,
    mlp,
    mlp_weights,
    relu,
    tanh,
)
from crossgap.policy import Arrays


def two_branch_weights(
    sizes: Sequence[int], frame: int, memory: int, rng: np.random.Generator
) -> dict[str, Array]:
    """Weights for an MLP of `sizes` whose first hidden layer is joined by `memory` LSTM units."""
    inputs, first, *rest = sizes
    weights = dense_weights("_present", inputs, first, rng)
    if memory:
        weights |= dense_weights("_frame", frame, memory, rng)
        weights |= dense_weights("_gates", memory, 4 * memory, rng)
        weights["w_memory"] = dense_weights("", memory, 4 * memory, rng)["w"]
        weights["b_gates"][memory : 2 * memory] += 1  # at first, forget slowly
    return weights | mlp_weights([first + memory, *rest], rng)


def memory_size(weights: Arrays) -> int:
    """The width of the LSTM's state: its output, then its cell. 0 if there is none."""
    return 2 * len(weights["w_memory"]) if "w_memory" in weights else 0


def drive(weights: Arrays, frame: Array) -> Array:
    """The frames' share of the LSTM's gates, which needs no earlier step."""
    return dense(weights, "_gates", relu(dense(weights, "_frame", frame)))


def remembered(weights: Arrays, memory: Array, driven: Array) -> Array:
    """The LSTM's state one step later. Its gates are input, forget, output and candidate."""
    size = memory.shape[-1] // 2
    gates = driven + memory[..., :size] @ weights["w_memory"]
    opened = 0.5 + 0.5 * tanh(0.5 * gates[..., : 3 * size])  # the logistic function
    cell = opened[..., size : 2 * size] * memory[..., size:]
    cell += opened[..., :size] * tanh(gates[..., 3 * size :])
    return joined(opened[..., 2 * size :] * tanh(cell), cell)


def two_branch(
    weights: Arrays, present: Array, memory: Array, activation: Activation = relu
) -> Array:
    """The output, given the LSTM's state after the current frame."""
    recalled = memory[..., : memory.shape[-1] // 2]
    both = joined(activation(dense(weights, "_present", present)), recalled)
    return mlp(weights, both, activation)
