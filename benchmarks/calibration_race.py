"""Time to equal held-out error: the default fit against mujoco.sysid and differential evolution.

All get the same logs, parameters and bounds, and are judged in plain MuJoCo. The clock covers
reading the logs and fitting. The error to reach is 5% above the worse of the two final errors. A
peer that is stopped at its cap must reach 5% above the default's, or its time is a bound.
It needs the `peers` extra.
"""

import argparse
import contextlib
import functools
import itertools
import tempfile
import time
from pathlib import Path

import calibration_cases as cases
import mujoco
import numpy as np
from mujoco import sysid
from threadpoolctl import threadpool_limits

from crossgap.calibrate.calibration import load_problem

TARGETS = {"sysid": 2, "de": 10}
CAP = 1.5  # times the target
WINDOW = 0.5
ELEMENTS = {"com": 2, "inertia": 1}
RECIPES = list(itertools.product(("mujoco", "scipy_parallel_fd"), (WINDOW, np.inf)))


class OutOfTime(Exception):
    pass


def pendulum(data, scratch):
    paths = sorted(data.glob("double_pendulum/*.csv"))
    unseen = paths.pop(2)
    bounds = {
        "body.*.mass": (0.3, 1.2),
        "body.*.com": (-0.35, -0.05),
        "body.*.inertia": (1e-3, 6e-3),
    }
    bounds |= {"joint.*.damping": (0, 0.1), "joint.*.frictionloss": (0, 0.3)}
    bounds |= {"joint.*.armature": (0, 0.02)}
    source = cases.PENDULUM / "calibrate.toml"
    return cases.PENDULUM / "dfki.xml", source, paths, unseen, cases.pendulum_run, bounds


def legs(data, scratch):
    model, log, _ = cases.legged_robot(scratch, 25, seed=1, delay=0)
    header, *rows = log.read_text().splitlines(keepends=True)
    log.write_text("".join([header, *rows[:4000]]))
    (unseen := scratch / "unseen.csv").write_text("".join([header, *rows[4000:]]))

    def read(path):
        table = np.loadtxt(path, delimiter=",", skiprows=1)
        return table[:, 0], *np.split(table[:, 1:], 3, axis=1)

    bounds = {
        "joint.*.armature": (0, 0.1),
        "joint.*.damping": (0, 1),
        "joint.*.frictionloss": (0, 1),
    }
    return model, model, [log], unseen, read, bounds


def crossgap_path(source, logs, unseen, bounds, optimizer, cap):
    """(seconds, a function that makes the model) for each of its iterates."""
    start, path = time.perf_counter(), []
    choices = {pattern: {"range": ends} for pattern, ends in bounds.items()}
    for pattern, choice in choices.items():
        if (kind := pattern.rpartition(".")[2]) in ELEMENTS:
            choice["elements"] = [ELEMENTS[kind]]

    def model(x):
        return problem.replay.model(problem.unknowns.rows(x[None])[0, -1])

    def watch(x):
        path.append((time.perf_counter() - start, functools.partial(model, x.copy())))
        if path[-1][0] > cap:
            raise OutOfTime

    with threadpool_limits(1), contextlib.suppress(OutOfTime):
        problem = load_problem(source, logs, unseen, parameters=choices, optimizer=optimizer)
        watch(problem.solve(watch)[0])
    return path


def sysid_path(model_path, logs, read, bounds, backend, window, cap):
    start, path = time.perf_counter(), []
    spec, parameters = mujoco.MjSpec.from_file(str(model_path)), sysid.ParameterDict()
    for kind in ("POS", "VEL"):
        for joint in spec.joints:
            sensor = spec.add_sensor(name=joint.name + kind, objname=joint.name)
            sensor.type = getattr(mujoco.mjtSensor, f"mjSENS_JOINT{kind}")
            sensor.objtype = mujoco.mjtObj.mjOBJ_JOINT
    model = spec.compile()
    for pattern, (low, high) in bounds.items():
        owner, _, kind = pattern.split(".")
        for item in spec.joints if owner == "joint" else spec.bodies[1:]:
            parameters.add(_parameter(item, owner, kind, low, high))
    parameters.move_off_bounds()
    pieces = []
    for log in logs:
        times, positions, speeds, commands = read(log)
        cuts = np.searchsorted(times, np.arange(times[0], times[-1], min(window, 1e9)))
        for first, last in itertools.pairwise([*cuts, len(times)]):
            if last - first > 10:
                rows = slice(first, last + 1)
                own, states = times[rows] - times[first], np.hstack([positions, speeds])[rows]
                state = sysid.create_initial_state(
                    model, positions[first], speeds[first], np.empty(0)
                )
                measured = sysid.TimeSeries.from_names(own, states, model)
                pieces.append(
                    (f"{log}{first}", state, sysid.TimeSeries(own, commands[rows]), measured)
                )
    sequences = sysid.ModelSequences("robot", spec, *map(list, zip(*pieces, strict=True)))
    residual, best = sysid.build_residual_fn(models_sequences=[sequences]), [np.inf]

    def built(x):
        values = parameters.copy()
        values.update_from_vector(x)
        return sysid.apply_param_modifiers(values, spec.copy())

    def watched(x, values):
        result, seconds = residual(x, values), time.perf_counter() - start
        if x.size == len(x) and (cost := sum(np.sum(r**2) for r in result[0])) < best[0]:
            best[0] = cost
            path.append((seconds, functools.partial(built, x.ravel().copy())))
        if seconds > cap:
            path.append((seconds, path[-1][1]))
            raise OutOfTime
        return result

    with contextlib.suppress(OutOfTime), contextlib.redirect_stdout(None):
        sysid.optimize(parameters, watched, backend, verbose=False, x_scale="jac")
    return path


def _parameter(item, owner, kind, low, high):
    attribute = {"com": "ipos"}.get(kind, kind)
    element = ELEMENTS.get(kind, 0 if kind == "damping" else None)

    def modify(spec, parameter):
        target = getattr(spec, owner)(item.name)
        if element is None:
            setattr(target, attribute, parameter.value[0])
        else:
            getattr(target, attribute)[element] = parameter.value[0]
        if kind == "inertia":  # the other moments have no effect, but must stay physical
            target.inertia[0] = parameter.value[0]

    nominal = np.ravel(getattr(item, attribute))[element or 0]
    return sysid.Parameter(f"{item.name}.{kind}", nominal, low, high, modifier=modify)


def race(case, data, scratch):
    model, source, logs, unseen, read, bounds = case(data, scratch)
    run = read(unseen)

    def errors(path):
        kept = [path[i] for i in np.unique(np.geomspace(1, len(path), 30).round().astype(int) - 1)]
        return [(seconds, cases.window_error(make(), *run)) for seconds, make in kept]

    def reached(curve, level):
        return next((seconds for seconds, error in curve if error <= level), None)

    ours = errors(crossgap_path(source, logs, unseen, bounds, "least-squares", np.inf))
    caps = {peer: CAP * target * ours[-1][0] for peer, target in TARGETS.items()}
    peers = {
        ("sysid", *recipe): sysid_path(model, logs, read, bounds, *recipe, caps["sysid"])
        for recipe in RECIPES
    }
    peers["de",] = crossgap_path(source, logs, unseen, bounds, "de", caps["de"])
    print(f"{case.__name__}: the default ends at {ours[-1][1]:.4g} after {ours[-1][0]:.2f} s")
    for name, path in peers.items():
        theirs = errors(path)
        stopped = theirs[-1][0] > caps[name[0]]
        level = 1.05 * (ours[-1][1] if stopped else max(ours[-1][1], theirs[-1][1]))
        own, other = reached(ours, level), reached(theirs, level)
        bound, other = "" if other else "over ", other or theirs[-1][0]
        print(
            f"  {name}: ends at {theirs[-1][1]:.4g}; to reach {level:.4g}, {own:.2f} s against "
            f"{bound}{other:.2f} s, {other / own:.1f}×",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds double_pendulum/")
    data = parser.parse_args().data
    for case in (pendulum, legs) if data else (legs,):
        with tempfile.TemporaryDirectory() as scratch:
            race(case, data, Path(scratch))


if __name__ == "__main__":
    main()
