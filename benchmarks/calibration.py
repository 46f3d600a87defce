"""Calibration's accuracy and wall time, through the command line.

The real robots' logs are not part of crossgap; docs/calibration.md says where to get them.
"""

import argparse
import json
import tempfile
import tomllib
from pathlib import Path

import calibration_cases as cases
import mujoco
import numpy as np
from quality import timed


def fit(scratch, source, *logs):
    """The result, the saved model and the command's usage."""
    out = Path(tempfile.mkdtemp(dir=scratch))
    usage = timed("calibrate", source, *logs, "--out", out, "--json")
    return json.loads(usage.output), mujoco.MjModel.from_xml_path(str(out / "model.xml")), usage


def cost(usage):
    return f"{usage.seconds:.1f} s, {usage.cpu_seconds:.0f} CPU s, {usage.megabytes:.0f} MB"


def held_out(result):
    error = next(iter(result["held_out"].values()))
    before, after, coverage = error["before"], error["after"], result["gap"]["coverage"]
    return f"held out {before:.3g} to {after:.3g} ({before / after:.0f}×), coverage {coverage:.0%}"


def values(result):
    return {entry["label"]: entry["value"] for entry in result["parameters"]}


def pendulum(scratch, data):
    logs, config = sorted(data.glob("double_pendulum/*.csv")), cases.PENDULUM / "calibrate.toml"
    published = cases.published_pendulum(data / "double_pendulum")
    result, model, usage = fit(scratch, config, *logs)
    print(f"all four: {cases.combinations(model).round(4)}, {held_out(result)}, {cost(usage)}")
    print(f"published: {cases.combinations(published).round(4)}")
    for unseen in logs:
        model = fit(scratch, config, *(log for log in logs if log != unseen))[1]
        errors = [cases.window_error(m, *cases.pendulum_run(unseen)) for m in (model, published)]
        print(f"without {unseen.name}: {errors[0]:.3f} rad, published {errors[1]:.3f}")


def xl330(scratch, data):
    sources, published = sorted(data.glob("xl330/kp*.json")), cases.published_xl330(data / "xl330")
    for gain in ("kp100", "kp400", "kp800"):
        unseen, logs = [path for path in sources if path.name.startswith(gain)], scratch / gain
        cases.XL330["convert"]([path for path in sources if path not in unseen], logs)
        _, model, usage = fit(scratch, logs / "calibrate.toml", logs)
        errors = [np.mean([cases.xl330_error(m, p) for p in unseen]) for m in (model, published)]
        print(f"without {gain}: {errors[0]:.4f} rad, published {errors[1]:.4f}, {cost(usage)}")


def recorded(scratch, task, seed):
    logs = scratch / f"{task}-{seed}"
    timed("record", task, "--seed", seed, "--out", logs)
    return logs, tomllib.loads((logs / "world.toml").read_text())["base"]


def sawyer(scratch, seeds):
    for seed in seeds:
        logs, world = recorded(scratch, "reach", seed)
        result, _, usage = fit(scratch, "reach", logs)
        noise = [
            size / world[f"sensor.{name}.noise"] for name, size in result["gap"]["noise"].items()
        ]
        print(
            f"seed {seed}: {len(result['parameters'])} parameters, {held_out(result)}, noise "
            f"{min(noise):.2f}–{max(noise):.2f} of the truth, delay {result['gap']['delay']:.4f} "
            f"for {world['action.delay']:.4f} s, {cost(usage)}"
        )


def puck(scratch, seeds):
    for seed in seeds:
        logs, world = recorded(scratch, "slide", seed)
        result, _, usage = fit(scratch, "slide", logs)
        found, true = (table["geom.puck.friction"] for table in (values(result), world))
        print(f"seed {seed}: friction {found:.3f} for {true:.3f}, {cost(usage)}")


def legs(scratch, _):
    for seconds in (20, 200):
        model, log, truth = cases.legged_robot(scratch / str(seconds), seconds)
        result, _, usage = fit(scratch, model, log)
        misses = [abs(value / truth[name] - 1) for name, value in values(result).items()]
        print(
            f"{seconds} s: median miss {np.median(misses):.1%}, {held_out(result)}, {cost(usage)}"
        )


def main():
    real, simulated = (pendulum, xl330), (sawyer, puck, legs)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds double_pendulum/ and xl330/")
    parser.add_argument("--case", nargs="+", choices=[c.__name__ for c in real + simulated])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    for case in (real if options.data else ()) + simulated:
        if not options.case or case.__name__ in options.case:
            print(case.__name__, flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                case(Path(scratch), options.data if case in real else options.seeds)


if __name__ == "__main__":
    main()
