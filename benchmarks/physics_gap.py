"""How far the coarse physics drifts from the reference in 2 s, under the same draws and actions."""

import time

import numpy as np

import crossgap

SIMULATIONS, STEPS = 128, 20
# For each task: the site that is compared, and the mean action. Slide tilts until the puck slips.
CASES = {"reach": ("hand", [0, 0, 0.5]), "push": ("puck", [0.7, 0]), "slide": ("puck", [0.2, -0.6])}


def roll(task, regime, physics):
    """Final positions of the compared site, the mean control period, and steps a second."""
    site, mean_action = CASES[task]
    simulator = crossgap.Simulator(crossgap.load_task(task), regime, SIMULATIONS, physics)
    simulator.reset()
    origin = simulator.scene.site_pos(site).copy()
    shape = (STEPS, SIMULATIONS, len(mean_action))
    actions = np.random.default_rng(0).normal(mean_action, 0.4, shape)
    start = time.perf_counter()
    for action in actions:
        simulator.step(action)
    rate = SIMULATIONS * STEPS / (time.perf_counter() - start)
    moved = simulator.scene.site_pos(site) - origin
    return moved, simulator.scene.field("time").mean() / STEPS, rate


def main():
    print(
        "| Task | Regime | Median travel (mm) | Median gap (mm) | 90th percentile (mm) "
        "| Mean period (ms), reference / coarse | Speed-up |\n" + "|---" * 7 + "|"
    )
    for task in CASES:
        for regime in ("rfi", "dr"):
            reference, coarse = (roll(task, regime, physics) for physics in ("reference", "coarse"))
            travel = 1000 * np.median(np.linalg.norm(reference[0], axis=1))
            gaps = 1000 * np.linalg.norm(reference[0] - coarse[0], axis=1)
            print(
                f"| {task} | {regime} | {travel:.0f} | {np.median(gaps):.1f} "
                f"| {np.quantile(gaps, 0.9):.1f} "
                f"| {1000 * reference[1]:.2f} / {1000 * coarse[1]:.2f} "
                f"| {coarse[2] / reference[2]:.1f}× |"
            )


if __name__ == "__main__":
    main()
