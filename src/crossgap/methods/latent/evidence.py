"""The latent space, and what searching it gains."""

import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.evaluation import run_trials
from crossgap.evaluate.rollout import Recorder
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.evidence import FRESH_EPISODES, Evidence, SearchEvidence, Subject
from crossgap.methods.latent.policy import LatentPolicy, encode
from crossgap.methods.latent.targets import Targets
from crossgap.policy import Arrays
from crossgap.sim.names import object_names
from crossgap.sim.streams import Stream

_TARGETS = 12
_TRIALS = 30
_REPEATS = 4
_PATHS = 4


def latent_evidence(subject: Subject) -> Evidence | None:
    """For an adapted run, its own search. Otherwise, searches on unseen contexts."""
    weights, parameters = subject.policy.weights, subject.simulator.parameters
    if not weights["z"].size:
        return None
    rng = np.random.default_rng(Stream.EVIDENCE.of(subject.seed))
    dynamics = Dynamics.stored_in(weights, parameters)
    contexts = dynamics(parameters.draw(FRESH_EPISODES, rng))
    unadapted = LatentPolicy(weights).with_latent(0 * weights["z"])
    if subject.returns:
        how = "those that adapted this run"
        episodes = [
            run_trials(
                subject.task, policy, subject.regime, _PATHS, subject.seed, _sites()
            ).episodes
            for policy in (unadapted, subject.policy)
        ]
        search = _search(subject, np.array(subject.returns)[:, None], episodes, [])
    else:
        how = f"on {_TARGETS} unseen contexts inside the training ranges, on the training physics"
        search = _unseen(subject, rng.uniform(-1, 1, (_TARGETS, len(dynamics))))
    return Evidence(
        f"The same trials again at z = 0. Points are the latents of the training contexts. The "
        f"rollouts are {how}",
        variants={"z = 0": subject.evaluate(unadapted)},
        draws=dict(zip(dynamics.labels, contexts.T, strict=True)),
        embedding=encode(weights, contexts)[0],
        search=search,
    )


def _unseen(subject: Subject, contexts: Array) -> SearchEvidence:
    def adapted_return(weights: Arrays) -> float:
        targets = Targets(subject.simulator, weights, contexts, subject.seed)
        answers = targets.search("guided", _TRIALS).answers
        return float(targets.judge(answers[-1], _REPEATS)[0].total_reward.mean())

    targets = Targets(subject.simulator, subject.policy.weights, contexts, subject.seed)
    returns, answers = targets.search("guided", _TRIALS)
    episodes = [targets.judge(answers[trial], 1, _sites())[1] for trial in (0, -1)]
    adapted = [adapted_return(candidate.weights) for candidate in subject.candidates]
    return _search(subject, returns, episodes, adapted)


def _sites() -> dict[str, Recorder]:
    return {"sites": lambda scene: scene.field("site_xpos")}


def _search(
    subject: Subject, returns: Array, episodes: list[Episodes], adapted: list[float]
) -> SearchEvidence:
    sites = object_names(subject.simulator.model, "site")

    def paths(run: Episodes, site: str | None) -> list[Array]:
        rows = range(_PATHS if site in sites else 0)
        return [run.records["sites"][: run.length[i] + 1, i, sites.index(site or "")] for i in rows]

    before, after = (paths(run, subject.task.traced) for run in episodes)
    goals = np.array([path[-1] for path in paths(episodes[1], "goal")]).reshape(-1, 3)
    return SearchEvidence(returns, {"z = 0": before, "adapted": after}, goals, adapted)
