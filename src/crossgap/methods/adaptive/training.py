"""One stage of TD3 on sequences."""

from crossgap.learn.stage import Collector, Learner, Stage
from crossgap.learn.steps import StepCollector
from crossgap.methods.adaptive.learner import AdaptiveLearner
from crossgap.methods.adaptive.settings import AdaptiveSettings
from crossgap.methods.dynamics import influential_dynamics
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator


def stages(simulator: Simulator, settings: AdaptiveSettings, seed: int) -> list[Stage]:
    """See `Method.stages`."""

    def begin(_: Arrays) -> tuple[Collector, Learner]:
        shown = settings.dynamics if settings.critic_sees_truth else 0
        hidden = influential_dynamics(simulator, shown, True, seed)
        collector = StepCollector(simulator, settings, seed, hidden=hidden)
        return collector, AdaptiveLearner(collector.sizes, settings, seed, simulator.task.horizon)

    return [Stage("policy", settings, begin)]
