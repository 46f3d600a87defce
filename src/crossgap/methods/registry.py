"""Methods by name."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crossgap.errors import lookup
from crossgap.learn.backend import start_jax
from crossgap.learn.settings import Settings
from crossgap.learn.stage import Stage
from crossgap.methods.adaptive.evidence import memory_evidence
from crossgap.methods.adaptive.policy import AdaptivePolicy
from crossgap.methods.adaptive.settings import AdaptiveSettings
from crossgap.methods.conservative.policy import ConservativePolicy
from crossgap.methods.epi.evidence import embedding_evidence
from crossgap.methods.epi.policy import EpiPolicy
from crossgap.methods.epi.settings import EpiSettings
from crossgap.methods.evidence import Evidence, Subject
from crossgap.methods.latent.evidence import latent_evidence
from crossgap.methods.latent.policy import LatentPolicy
from crossgap.methods.latent.settings import LatentSettings
from crossgap.methods.uposi.evidence import estimator_evidence
from crossgap.methods.uposi.policy import UposiPolicy
from crossgap.methods.uposi.settings import UposiSettings
from crossgap.policy import Arrays, Policy
from crossgap.sim.simulator import Simulator


@dataclass(frozen=True)
class Method:
    """A kind of policy.

    Attributes:
        name: also that of its package.
        policy: makes one from a run's weights.
        settings: the class of its settings.
        regime: the one to train under, if the user names none.
        identifies: whether it needs a regime that varies dynamics.
        evidence: measures whether a trained policy adapts, if it is meant to.
    """

    name: str
    policy: Callable[[Arrays], Policy]
    settings: type[Settings]
    regime: str = "rfi"
    evidence: Callable[[Subject], Evidence | None] | None = None
    identifies: bool = False

    def stages(self, simulator: Simulator, settings: Any, seed: int) -> list[Stage]:
        """Its training on the simulator's task. Only this imports JAX."""
        start_jax(settings.learner_threads)
        training = importlib.import_module(f"crossgap.methods.{self.name}.training")
        return training.stages(simulator, settings, seed)


METHODS = {
    method.name: method
    for method in (
        Method("conservative", ConservativePolicy, Settings),
        Method("adaptive", AdaptivePolicy, AdaptiveSettings, "dr", memory_evidence),
        Method("uposi", UposiPolicy, UposiSettings, "dr", estimator_evidence, identifies=True),
        Method("epi", EpiPolicy, EpiSettings, "dr", embedding_evidence, identifies=True),
        Method("latent", LatentPolicy, LatentSettings, "dr", latent_evidence, identifies=True),
    )
}


def find_method(name: str) -> Method:
    """The method called `name`."""
    return lookup("method", name, METHODS)
