"""The latent method and its baselines: training contexts, unseen contexts, and the two searches."""

import argparse
import json
import shutil

import numpy as np
from ledger import ROOT, Ledger, results_folder
from quality import timed

import crossgap
from crossgap.methods.latent.policy import encode
from crossgap.methods.latent.targets import Targets

TASKS = {
    "heading": "heading",
    "slide": "slide",
    "cheetah": f"{ROOT}/examples/cheetah/velocity.py:CheetahVelocity",
}
# Unseen contexts, and fresh episodes of each. PEARL's test set has 30 speeds.
SIZES = {"heading": (50, 8), "slide": (20, 5), "cheetah": (30, 2)}
ROLLOUTS = 30
CHECKED = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30)
OUTSIDE = 1.5  # a quarter of the range beyond an end, where the range is ±1


def scores(targets, latents, repeats):
    outcomes = targets.judge(latents, repeats)[0]
    return [round(outcomes.success.mean(), 3), round(outcomes.total_reward.mean(), 2)]


def trained(task, conditioning, seed):
    folder = results_folder() / f"{task}-{conditioning}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    options = "--method", "latent", "--set", f"conditioning={conditioning}", "--seed", seed
    usage = timed("train", TASKS[task], *options, "--threads", 1, "--out", folder)
    return {"folder": str(folder), "cpu_seconds": round(usage.cpu_seconds)}


def measure(task, conditioning, seed, folder):
    """Each figure is a success rate and a mean return, on the reference physics."""
    run, (count, repeats) = crossgap.Run(folder), SIZES[task]
    weights, simulator = run.policy.weights, crossgap.Simulator(run.task, run.config.regime)
    result = {"training contexts": run.evaluate(count * repeats, seed).success_rate}
    rng = np.random.default_rng(seed)
    inside = rng.uniform(-1, 1, (count, weights["dynamics.ends"].shape[1]))
    places = {"inside": inside}
    if task == "heading":  # one factor of each context lies outside
        places["outside"] = inside.copy()
        factor = np.arange(count) % inside.shape[1]
        places["outside"][np.arange(count), factor] = rng.choice([-OUTSIDE, OUTSIDE], count)
    for place, contexts in places.items():
        targets = Targets(simulator, weights, contexts, seed)
        if conditioning != "latent":
            result[place] = scores(targets, encode(weights, contexts)[0], repeats)
            continue
        compared = task == "heading" and place == "inside"
        for search in ("guided", "tpe") if compared else ("guided",):
            answers = targets.search(search, ROLLOUTS).answers
            result[f"{place}, {search}"] = {
                n: scores(targets, answers[n - 1], repeats)
                for n in (CHECKED if compared else (1, 5, 10, ROLLOUTS))
            }
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", choices=TASKS, default="heading")
    kinds = ["latent", "none", "context"]
    parser.add_argument("--conditioning", choices=kinds, nargs="+", default=kinds)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options, ledger = parser.parse_args(), Ledger("latent")
    for conditioning in options.conditioning:
        for seed in options.seeds:
            cell = options.task, conditioning, seed
            training = ledger.recall(trained, *cell)
            result = ledger.recall(measure, *cell, training["folder"])
            print(*cell, f"{training['cpu_seconds']} CPU s", json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
