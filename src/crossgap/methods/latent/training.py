"""One stage of SAC."""

from crossgap.learn.stage import Collector, Learner, Stage
from crossgap.learn.steps import StepCollector
from crossgap.methods.dynamics import identifiable_dynamics, varied_dynamics
from crossgap.methods.latent.learner import LatentLearner
from crossgap.methods.latent.settings import LatentSettings
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator


def stages(simulator: Simulator, settings: LatentSettings, seed: int) -> list[Stage]:
    """See `Method.stages`."""
    context = varied_dynamics(simulator, timing=True)
    if not 0 < len(context) <= settings.dynamics:
        # One screening for every seed, so that candidates share their contexts.
        context = identifiable_dynamics(simulator, settings.dynamics, True, 0)

    def begin(_: Arrays) -> tuple[Collector, Learner]:
        collector = StepCollector(simulator, settings, seed, context_size=len(context))
        return collector, LatentLearner(collector.sizes, context, settings, seed)

    return [Stage("policy", settings, begin)]
