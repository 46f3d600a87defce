"""Wall time and memory of each command on small and large robots, and of a long run."""

import tempfile
import time
from pathlib import Path

import psutil
from quality import timed
from race.launch import BENCHMARKS, EXAMPLES

import crossgap
from crossgap.runs.writer import RunWriter

ROBOTS = {
    "swing-up (2 joints)": EXAMPLES["swing-up"],
    "push": "push",
    "chain (30 joints)": f"{BENCHMARKS}/robots.py:Chain",
}
SHORT_RUN = 10_000


def time_commands(folder):
    print(f"`crossgap --help`: {timed('--help')[1]:.2f} s\n")
    print(f"| Seconds | check | train {SHORT_RUN:,} steps | evaluate | report | play --video |")
    print("|---" * 6 + "|")
    for index, (name, task) in enumerate(ROBOTS.items()):
        run = folder / str(index)
        commands = [
            ("check", task),
            ("train", task, "--regime", "dr", "--steps", SHORT_RUN, "--out", run),
            ("evaluate", run),
            ("report", run),
            ("play", run, "--video", run / "video.mp4"),
        ]
        print(f"| {name} |", " | ".join(f"{timed(*c)[1]:.1f}" for c in commands), "|", flush=True)


def time_long_run(folder):
    """Ten times reach's default budget, with a replay buffer that fills after two fifths."""
    steps, memory, saving = 10 * crossgap.load_task("reach").training_steps, {}, []
    save = RunWriter.save_checkpoint

    def timed_save(*arguments):
        start = time.perf_counter()
        save(*arguments)
        saving.append(time.perf_counter() - start)

    def note(progress):
        memory[10 * progress.steps // steps] = psutil.Process().memory_info().rss / 1e6

    RunWriter.save_checkpoint = timed_save
    settings = {"steps": steps, "replay_size": 2 * steps // 5}
    run = crossgap.train("reach", out=folder / "long", settings=settings, on_progress=note)
    seconds = run.metrics[-1].seconds
    print(
        f"\n{steps:,} steps of reach: {seconds:.0f} s, {sum(saving) / seconds:.1%} in checkpoints"
    )
    print("MB by tenth of the run:", ", ".join(f"{memory[tenth]:.0f}" for tenth in range(10)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_commands(Path(scratch))
        time_long_run(Path(scratch))
