"""UPOSI's stages: the universal policy, then the estimator."""

from crossgap.learn.episodes import EpisodeCollector
from crossgap.learn.stage import Collector, Learner, Stage
from crossgap.learn.steps import StepCollector
from crossgap.methods.conservative.learner import MemorylessLearner
from crossgap.methods.dynamics import identifiable_dynamics
from crossgap.methods.history import HISTORY
from crossgap.methods.uposi.learner import EstimatorLearner
from crossgap.methods.uposi.policy import Doubting
from crossgap.methods.uposi.settings import UposiSettings
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator


def stages(simulator: Simulator, settings: UposiSettings, seed: int) -> list[Stage]:
    """See `Method.stages`."""
    universal = settings.for_stage(1 - settings.estimator_share)
    estimator = settings.for_stage(settings.estimator_share, random_steps=0)
    # An estimator picks up whatever marks the physics, so it learns on the one that judges it.
    reference = simulator.resized(1, physics="reference")

    def begin_universal(_: Arrays) -> tuple[Collector, Learner]:
        told = identifiable_dynamics(simulator, settings.dynamics, settings.identifies_timing, seed)

        def package(actor: Arrays) -> Doubting:
            return Doubting(actor, told, settings.doubt_steps, settings.doubt_spread)

        collector = StepCollector(simulator, universal, seed, len(told), told)
        return collector, MemorylessLearner(collector.sizes, universal, seed, package)

    def begin_estimator(weights: Arrays) -> tuple[Collector, Learner]:
        rollouts = reference.resized(settings.estimator_episodes)
        collector = EpisodeCollector(rollouts, seed, [HISTORY])
        return collector, EstimatorLearner(simulator, weights, estimator, seed)

    return [
        Stage("universal", universal, begin_universal),
        Stage("estimator", estimator, begin_estimator, simulator=reference),
    ]
