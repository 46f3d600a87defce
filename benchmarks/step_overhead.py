"""Cost of a randomised environment step, resets included, against the bare physics inside it.

The bare figure is the time spent in `Batch.step` during the same steps, so both see the same
states, parameters and machine load.
"""

import argparse
import time

import gymnasium
import numpy as np
from race.launch import EXAMPLES
from robots import Chain

import crossgap

TASKS = {"reach": "reach", "push": "push", "slide": "slide", **EXAMPLES, "chain": Chain}


def measure(task, count, regime, physics):
    """Control steps a second, and the ratio of the whole step to `Batch.step`."""
    envs = gymnasium.make_vec(
        "crossgap/Task-v0", count, task=crossgap.load_task(task), regime=regime, physics=physics
    )
    envs.reset(seed=0)
    simulator, rng, inside = envs.simulator, np.random.default_rng(0), [0.0]
    bare_step = simulator.scene.batch.step

    def timed_step(*arguments, **options):
        start = time.perf_counter()
        bare_step(*arguments, **options)
        inside[0] += time.perf_counter() - start

    simulator.scene.batch.step = timed_step
    # Time one whole episode or, for large batches, a fair share of resets spread over fewer steps.
    steps = simulator.task.horizon + 1
    if count > 128:
        simulator.elapsed[:], steps = rng.integers(simulator.task.horizon, size=count), 8
    actions = rng.uniform(-1, 1, (steps, *envs.action_space.shape))
    start = time.perf_counter()
    for action in actions:
        envs.step(action)
    total = time.perf_counter() - start
    return count * steps / total, total / inside[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--simulations", nargs="+", type=int, default=[1, 128, 1024, 4096])
    parser.add_argument("--regime", default="dr")
    parser.add_argument("--physics", default="coarse")
    options = parser.parse_args()
    print("| Task |", " | ".join(map(str, options.simulations)), "|")
    print("|---" * (len(options.simulations) + 1) + "|")
    for name in options.task:
        cells = [
            "{:,.0f}/s, {:.2f}×".format(*measure(TASKS[name], n, options.regime, options.physics))
            for n in options.simulations
        ]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
