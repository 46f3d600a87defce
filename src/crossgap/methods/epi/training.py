"""EPI's stages: a conservative policy, probing, and the task policy."""

from dataclasses import replace

from crossgap.errors import CrossgapError
from crossgap.learn.episodes import EpisodeCollector
from crossgap.learn.stage import START, Collector, Learner, Stage
from crossgap.learn.steps import StepCollector
from crossgap.methods.conservative import training as conservative
from crossgap.methods.conservative.learner import MemorylessLearner
from crossgap.methods.dynamics import identifiable_dynamics
from crossgap.methods.epi.learner import ProbeLearner
from crossgap.methods.epi.policy import EpiPolicy
from crossgap.methods.epi.probes import WATCHED, ProbeSchedule
from crossgap.methods.epi.settings import EpiSettings
from crossgap.methods.epi.vine import Vine
from crossgap.policy import Arrays
from crossgap.sim.simulator import Simulator


def stages(simulator: Simulator, settings: EpiSettings, seed: int) -> list[Stage]:
    """See `Method.stages`."""
    horizon, length = simulator.task.horizon, settings.probe_steps * settings.probe_windows
    if length >= horizon:
        raise CrossgapError(f"probing takes {length} steps, but an episode has only {horizon}")
    dynamics = identifiable_dynamics(simulator, settings.dynamics, settings.identifies_timing, seed)
    probing = settings.for_stage(settings.probe_share, random_steps=0)
    acting = settings.for_stage(1 - settings.start_share - settings.probe_share)

    def begin_probing(start: Arrays) -> tuple[Collector, Learner]:
        vine = Vine(simulator, start, dynamics, settings, seed)
        schedule = ProbeSchedule(simulator.parameters, dynamics, vine.sets, settings)
        rollouts = simulator.resized(schedule.rollouts)
        collector = EpisodeCollector(rollouts, seed, WATCHED, schedule.length, schedule.draw)
        return collector, ProbeLearner(schedule, vine.transitions, start, probing, seed)

    def begin_acting(probe: Arrays) -> tuple[Collector, Learner]:
        def package(actor: Arrays) -> EpiPolicy:
            return EpiPolicy({**probe, **actor})

        collector = StepCollector(simulator, acting, seed, settings.embedding_size, dynamics)
        return collector, MemorylessLearner(collector.sizes, acting, seed, package)

    first = simulator
    if settings.start_regime == "nr":
        first = simulator.resized(1, simulator.regime.model_copy(update={"parameters": {}}))
    (start,) = conservative.stages(first, settings.for_stage(settings.start_share), seed)
    return [
        replace(start, name=START),
        Stage("probe", probing, begin_probing, validated=False),
        Stage("policy", acting, begin_acting),
    ]
