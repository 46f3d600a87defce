"""Networks as pure functions of named weights, for NumPy and JAX arrays alike."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from crossgap.arrays import Array
from crossgap.policy import Arrays

_LAST_LAYER_BOUND = 0.003


def mlp_weights(sizes: Sequence[int], rng: np.random.Generator) -> dict[str, Array]:
    """Weights `w0`, `b0`, `w1`, ... for layers of `sizes`, uniform within ±1/√inputs.

    The last layer starts near zero.
    """
    weights = {}
    for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
        bound = _LAST_LAYER_BOUND if layer == len(sizes) - 2 else inputs**-0.5
        weights[f"w{layer}"] = rng.uniform(-bound, bound, (inputs, outputs)).astype(np.float32)
        weights[f"b{layer}"] = rng.uniform(-bound, bound, outputs).astype(np.float32)
    return weights


def mlp(weights: Arrays, x: Array, normalise: bool = False) -> Array:
    """ReLU layers and a linear output: (..., inputs) to (..., outputs).

    With `normalise`, each hidden layer is divided by its root mean square before the ReLU.
    """
    xp = x.__array_namespace__()
    x = x @ weights["w0"] + weights["b0"]
    layer = 1
    while f"w{layer}" in weights:
        if normalise:
            x = x * (1 / xp.sqrt((x * x).mean(axis=-1, keepdims=True) + 1e-5))
        x = xp.maximum(x, 0) @ weights[f"w{layer}"] + weights[f"b{layer}"]
        layer += 1
    return x


def standardise(x: Array, scaling: Arrays) -> Array:
    """(x − mean) / scale, clipped to ±limit, in single precision."""
    xp = x.__array_namespace__()
    scaled = (x.astype(xp.float32) - scaling["mean"]) / scaling["scale"]
    return xp.minimum(xp.maximum(scaled, -scaling["limit"]), scaling["limit"])
