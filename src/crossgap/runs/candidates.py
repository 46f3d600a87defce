"""Training several latent candidates side by side, and keeping the best as the run's policy."""

from pathlib import Path

import numpy as np

from crossgap.errors import CrossgapError
from crossgap.files import write_text
from crossgap.methods.latent.selection import Selection, rate
from crossgap.methods.latent.settings import LatentSettings
from crossgap.runs.cluster import run_on_ray
from crossgap.runs.config import RunConfig
from crossgap.runs.files import read_arrays
from crossgap.runs.jobs import Job
from crossgap.runs.run import POLICY, SELECTION, Run, candidate_folder
from crossgap.runs.workers import run_locally
from crossgap.runs.writer import RunWriter, locked
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream


def start_candidates(folder: Path, config: RunConfig, count: int) -> list[Path]:
    """Make each candidate a run of its own under `folder`, with its own seed."""
    places = [candidate_folder(folder, number) for number in range(count)]
    rng = np.random.default_rng(Stream.SELECTION.of(config.seed))
    settings = config.settings.model_copy(update={"candidates": 1})
    for place in places:
        own = {"seed": int(rng.integers(2**31)), "task": config.task.seen_from(place, folder)}
        with locked(place):
            RunWriter(place).start(config.model_copy(update=own | {"settings": settings}))
    return places


def finish_elsewhere(places: list[Path], task: str | None, cores: int, ray: str | None) -> None:
    """Train candidates in one process for each core, or on a Ray cluster."""

    def check(job: Job, failure: str | None) -> None:
        if failure:
            raise CrossgapError(f"{job.folder}: {failure}")

    jobs = [job for place in places if not (job := Job(folder=place, task=task)).done]
    if ray:
        run_on_ray(jobs, check, ray)
    else:
        run_locally(jobs, check, cores)


def select(
    folder: Path, places: list[Path], simulator: Simulator, settings: LatentSettings, seed: int
) -> None:
    """Rate finished candidates, and make the best one's policy that of the run in `folder`."""
    runs = [Run(place) for place in places]
    ratings = rate([run.policy for run in runs], simulator, settings, seed)
    best = int(np.argmax([rating.index for rating in ratings]))
    selection = Selection(selected=best, candidates=ratings)
    write_text(folder / SELECTION, selection.model_dump_json(indent=2) + "\n")
    weights, notes = read_arrays(places[best] / POLICY)
    writer = RunWriter(folder)
    writer.save_metrics(runs[best].metrics)
    writer.save_policy(weights, notes["steps"], finished=True)
