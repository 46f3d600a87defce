"""One stage of TD3."""

from crossgap.learn.settings import Settings
from crossgap.learn.stage import Collector, Learner, Stage
from crossgap.learn.steps import StepCollector
from crossgap.methods.conservative.learner import MemorylessLearner
from crossgap.methods.conservative.policy import ConservativePolicy
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator


def stages(simulator: Simulator, settings: Settings, seed: int) -> list[Stage]:
    """See `Method.stages`."""

    def begin(_: Arrays) -> tuple[Collector, Learner]:
        collector = StepCollector(simulator, settings, seed)
        return collector, MemorylessLearner(collector.sizes, settings, seed, ConservativePolicy)

    return [Stage("policy", settings, begin)]
