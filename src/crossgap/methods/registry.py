"""Methods by name."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass

from crossgap.errors import lookup
from crossgap.learn.backend import start_jax
from crossgap.learn.learner import Learner
from crossgap.learn.settings import Settings
from crossgap.methods.conservative.policy import ConservativePolicy
from crossgap.policy import Arrays, Policy
from crossgap.sim.simulator import Simulator


@dataclass(frozen=True)
class Method:
    """A kind of policy and its learner, which is imported only to train because it needs JAX."""

    policy: Callable[[Arrays], Policy]
    learner_path: str

    def learner(self, simulator: Simulator, settings: Settings, seed: int) -> Learner:
        """A new learner for the simulator's task."""
        start_jax(settings.learner_threads)
        module, _, name = self.learner_path.partition(":")
        return getattr(importlib.import_module(module), name)(simulator, settings, seed)


METHODS = {
    "conservative": Method(
        ConservativePolicy, "crossgap.methods.conservative.learner:ConservativeLearner"
    ),
}


def find_method(name: str) -> Method:
    """The method called `name`."""
    return lookup("method", name, METHODS)
