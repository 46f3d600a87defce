"""Networks as pure functions of named weights, for NumPy and JAX arrays alike."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from crossgap.arrays import Array
from crossgap.policy import Arrays

Activation = Callable[[Array], Array]

_LAST_LAYER_BOUND = 0.003


def dense_weights(
    name: str, inputs: int, outputs: int, rng: np.random.Generator, bound: float | None = None
) -> dict[str, Array]:
    """Weights `w<name>` and `b<name>` of one layer, uniform within ±`bound` or ±1/√inputs."""
    bound = bound or inputs**-0.5
    return {
        f"w{name}": rng.uniform(-bound, bound, (inputs, outputs)).astype(np.float32),
        f"b{name}": rng.uniform(-bound, bound, outputs).astype(np.float32),
    }


def mlp_weights(sizes: Sequence[int], rng: np.random.Generator) -> dict[str, Array]:
    """Weights `w0`, `b0`, `w1`, ... for layers of `sizes`. The last layer starts near zero."""
    weights: dict[str, Array] = {}
    for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
        bound = _LAST_LAYER_BOUND if layer == len(sizes) - 2 else None
        weights |= dense_weights(str(layer), inputs, outputs, rng, bound)
    return weights


def dense(weights: Arrays, name: str, x: Array) -> Array:
    """One linear layer."""
    return x @ weights[f"w{name}"] + weights[f"b{name}"]


def relu(x: Array) -> Array:
    """max(x, 0)."""
    return x.__array_namespace__().maximum(x, 0)


def normalised_relu(x: Array) -> Array:
    """The ReLU of a layer that is first divided by its root mean square."""
    xp = x.__array_namespace__()
    return relu(x * (1 / xp.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-5)))


def tanh(x: Array) -> Array:
    """The hyperbolic tangent."""
    return x.__array_namespace__().tanh(x)


def joined(*parts: Array) -> Array:
    """Arrays side by side, in single precision."""
    xp = parts[0].__array_namespace__()
    return xp.concat([part.astype(xp.float32) for part in parts], axis=-1)


def mlp(weights: Arrays, x: Array, activation: Activation = relu) -> Array:
    """Hidden layers and a linear output: (..., inputs) to (..., outputs)."""
    x = dense(weights, "0", x)
    layer = 1
    while f"w{layer}" in weights:
        x = dense(weights, str(layer), activation(x))
        layer += 1
    return x


def standardise(x: Array, scaling: Arrays) -> Array:
    """(x − mean) / scale, clipped to ±limit, in single precision."""
    xp = x.__array_namespace__()
    scaled = (x.astype(xp.float32) - scaling["mean"]) / scaling["scale"]
    return xp.minimum(xp.maximum(scaled, -scaling["limit"]), scaling["limit"])
