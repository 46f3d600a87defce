"""Success of the default settings on every built-in task and regime, through the command line."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections import namedtuple

import numpy as np
from ledger import Ledger, results_folder
from race.launch import EXAMPLES

CELLS = [
    (task, regime) for task in ("reach", "push", "slide") for regime in ("nr", "dr", "rfi", "rfi+")
]
CELLS.append(("swing-up", "dr"))


Usage = namedtuple("Usage", "output seconds cpu_seconds megabytes")


def timed(*arguments):
    """A command's output, wall time, CPU time and peak memory."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "crossgap", *map(str, arguments)]
    process = subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Usage(output, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


def measure(task, regime, seed):
    run = results_folder() / f"{task}-{regime}-{seed}"
    shutil.rmtree(run, ignore_errors=True)  # a half-finished run would make the timing wrong
    source = EXAMPLES.get(task, task)
    _, seconds, _, megabytes = timed(
        "train", source, "--regime", regime, "--seed", seed, "--out", run
    )
    output, evaluation_seconds, *_ = timed("evaluate", run, "--json", "--seed", seed)
    costs = {"seconds": seconds, "megabytes": megabytes, "evaluation_seconds": evaluation_seconds}
    return json.loads(output) | costs


def row(task, regime, runs):
    def mean(key):
        return np.mean([run[key] for run in runs])

    seeds = ", ".join(f"{run['success_rate']:.2f}" for run in runs)
    return (
        f"| {task} | {regime} | {mean('success_rate'):.3f} | {seeds} | {mean('final_cost'):.4f} "
        f"| {mean('cumulative_cost'):.2f} | {mean('fall_rate'):.2f} | {mean('seconds'):.0f} "
        f"| {mean('evaluation_seconds'):.1f} | {max(run['megabytes'] for run in runs):.0f} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task")
    parser.add_argument("--regime")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    cells = [(t, r) for t, r in CELLS if options.task in (None, t) and options.regime in (None, r)]
    ledger = Ledger("quality")
    print(
        "| Task | Regime | Success | Each seed | Final cost | Cumulative cost | Falls "
        "| Train (s) | Evaluate (s) | Peak MB |\n" + "|---" * 10 + "|"
    )
    for cell in cells or [(options.task, options.regime or "dr")]:
        runs = [ledger.recall(measure, *cell, seed) for seed in range(options.seeds)]
        print(row(*cell, runs), flush=True)


if __name__ == "__main__":
    main()
