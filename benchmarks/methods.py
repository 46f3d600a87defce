"""Success, cost and evidence of adaptation for the methods that adapt, through the command line."""

import argparse
import json
import shutil

import numpy as np
from ledger import Ledger, results_folder
from quality import timed

import crossgap

TRIALS = {"reach": 50, "push": 50, "slide": 300}  # slide has only one goal
CELLS = [
    (task, regime, method)
    for regime, methods in [
        ("dr", ["conservative", "adaptive", "uposi", "epi"]),
        *((regime, ["adaptive"]) for regime in ("nr", "rfi", "rfi+")),
    ]
    for task in TRIALS
    for method in methods
]


def measure(task, regime, method, seed):
    folder = results_folder() / f"{task}-{regime}-{method}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    options = "--regime", regime, "--method", method, "--seed", seed, "--threads", 1
    usage = timed("train", task, *options, "--out", folder)
    run = crossgap.Run(folder)
    result = run.evaluate(TRIALS[task], seed).model_dump(include={"success_rate", "fall_rate"})
    if regime == "dr" and (evidence := run.evidence(TRIALS[task], seed)):
        result["evidence"] = {name: v.success_rate for name, v in evidence.variants.items()}
        result["evidence"] |= evidence.errors | evidence.explained
    return result | {"cpu_seconds": usage.cpu_seconds, "megabytes": usage.megabytes}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--task", "--regime", "--method"):
        parser.add_argument(name)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    wanted, ledger = (options.task, options.regime, options.method), Ledger("methods")
    for cell in CELLS:
        if all(choice in (None, part) for choice, part in zip(wanted, cell, strict=True)):
            runs = [ledger.recall(measure, *cell, seed) for seed in options.seeds]
            print(*cell, f"mean success {np.mean([run['success_rate'] for run in runs]):.3f}")
            for seed, run in zip(options.seeds, runs, strict=True):
                rounded = json.loads(json.dumps(run), parse_float=lambda x: round(float(x), 3))
                print(f"  seed {seed}: {rounded}", flush=True)


if __name__ == "__main__":
    main()
