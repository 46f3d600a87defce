"""One timed training run, in its own process. Takes a JSON job and prints a JSON result."""

import contextlib
import json
import sys
import tempfile

import crossgap
from race.referee import RaceOver, Referee


def run_crossgap(task, regime, seed, referee, options):
    with tempfile.TemporaryDirectory() as folder:
        crossgap.train(
            task,
            regime=regime,
            seed=seed,
            out=folder,
            settings={"validations": 1} | options,  # evaluation time is left out for everyone
            on_progress=lambda progress: referee.visit(progress.steps, lambda: progress.policy),
        )


def main():
    job = json.loads(sys.argv[1])
    task = crossgap.load_task(job["task"])
    referee = Referee(
        task, *(job[key] for key in ("regime", "seed", "started", "cap", "known_steps"))
    )
    with contextlib.suppress(RaceOver):
        if job["contender"].startswith("crossgap"):
            run_crossgap(task, job["regime"], job["seed"], referee, job["options"])
        else:
            from race.peers import run_peer

            run_peer(job["contender"], task, job["regime"], job["seed"], referee, job["options"])
    print(json.dumps(referee.result))


if __name__ == "__main__":
    main()
