"""Nested JAX state as named NumPy arrays."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from crossgap.arrays import Array
from crossgap.sim.snapshot import Snapshot


def on_host(tree: Any) -> Any:
    """The same tree with NumPy leaves."""
    return jax.tree.map(np.asarray, tree)


def flattened(tree: Any, prefix: str) -> Snapshot:
    """The leaves as `prefix.0`, `prefix.1`, ..."""
    return {f"{prefix}.{i}": leaf for i, leaf in enumerate(jax.tree.leaves(on_host(tree)))}


def refilled(tree: Any, snapshot: Mapping[str, Array], prefix: str) -> Any:
    """A tree shaped like `tree`, with the leaves that `flattened` saved."""
    structure: Any = jax.tree.structure(tree)
    return structure.unflatten(snapshot[f"{prefix}.{i}"] for i in range(structure.num_leaves))
