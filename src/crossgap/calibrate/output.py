"""Writing a fit as a model and a regime."""

import contextlib
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import tomli_w

from crossgap.arrays import Array
from crossgap.calibrate.fit.certainty import Certainty
from crossgap.calibrate.problem import Problem
from crossgap.calibrate.results import Gap
from crossgap.errors import CrossgapError
from crossgap.files import require_new_folder, write_text
from crossgap.sim.fitted import dynamics, set_delay
from crossgap.sim.model import compile_model
from crossgap.sim.ranges import Range
from crossgap.sim.regime import FORMAT_VERSION

MODEL, REGIME = "model.xml", "regime.toml"
_LEAST_SPREAD = 0.02
_OPEN_SPREAD = (0.66, 1.5)  # where the logs say nothing, as in the suggested ranges
_GAP_SPREAD = np.array([0.5, 1.5])
_IN_MODEL = ("body.", "joint.", "tendon.", "actuator.")


@contextlib.contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A folder to fill, which takes the place of `path` only once it is complete."""
    require_new_folder(path)
    parent = next(folder for folder in path.resolve().parents if folder.exists())
    with tempfile.TemporaryDirectory(prefix=".crossgap-", dir=parent) as scratch:
        draft = Path(scratch) / "draft"
        draft.mkdir()
        yield draft
        if path.exists():  # it may be the working directory, so it stays
            for file in draft.iterdir():
                file.rename(path / file.name)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(path)


def write_model(folder: Path, problem: Problem, values: Array) -> None:
    """Write the model that a row of `values` makes, with its assets and its actuators' delay."""
    fitted, rules = problem.replay.model(values), mujoco.mjtInertiaFromGeom
    spec = compile_model(problem.robot.task, "reference")[0]
    for body in spec.bodies:
        if body.compiler.inertiafromgeom == rules.mjINERTIAFROMGEOM_TRUE:
            body.compiler.inertiafromgeom = rules.mjINERTIAFROMGEOM_AUTO
    delay = float(values[problem.replay.parameters.columns("action.delay")[0]])
    set_delay(spec, delay, delay)
    model = spec.compile()
    views = dynamics(model)
    for key, cells in dynamics(fitted).items():
        views[key][...] = cells
    for array in ("geom_friction", "pair_friction", "geom_size"):
        getattr(model, array)[...] = getattr(fitted, array)
    model.opt.gravity = fitted.opt.gravity
    archive = folder / "model.mjz"
    try:
        spec.copy_back(model)
        spec.compile()
        spec.encode(str(archive))
    except ValueError as error:
        raise CrossgapError(f"MuJoCo cannot save the fitted model: {error}") from None
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder)
    archive.unlink()


def base_values(problem: Problem, values: Array) -> dict[str, list[float]]:
    """The fitted values that a model's dynamics do not carry over to a task."""
    table = problem.replay.parameters
    names = [table.names[column] for unknown in problem.unknowns.all for column in unknown.columns]
    return {
        name: values[table.columns(name)].tolist()
        for name in dict.fromkeys(names)
        if not (name.startswith(_IN_MODEL) or name.endswith(".density"))
        and not (name == "action.delay" and problem.robot.direct)
    }


def fitted_ranges(problem: Problem, x: Array, verdict: Certainty) -> dict[str, Range]:
    """The spread of each parameter around its fit.

    A regime draws parameters independently. Those that can stand in for each other therefore get
    only the interval that each would have if the others were known.
    """
    unknowns, model = problem.unknowns, problem.robot.model
    status = np.array(verdict.status)
    reach = np.where(status == "identified", verdict.reach, verdict.own_reach).clip(max=20)
    values, lows, highs = (
        unknowns.values((x + side * reach).clip(unknowns.low, unknowns.high)) for side in (0, -1, 1)
    )
    ranges = {}
    for name in dict.fromkeys(unknown.name for unknown in unknowns.all):
        own = np.array([unknown.name == name for unknown in unknowns.all])
        members = [unknown for unknown in unknowns.all if unknown.name == name]
        known = ~np.isin(status[own], ["no effect", "weak"])
        # The model has each element's mean over the logs.
        alike = np.array([[a.element == b.element for b in members] for a in members])
        centre = alike @ values[own] / alike.sum(axis=1)
        shared = len(members[0].columns) > 1
        if name.endswith(".inertia") or (members[0].signed and not known.any()):
            continue
        if members[0].signed:  # one range serves all elements, so it is the best known one's
            half = np.maximum(highs[own] - centre, centre - lows[own])[known]
            half = half.max() if members[0].element is None else half.min()
            ranges[name] = _range(-half, half, mode="add", shared=shared)
        elif (centre > 1e-3 * members[0].unit).all():
            low, high = _OPEN_SPREAD
            if known.any():
                low = min((lows[own] / centre)[known].min(), 1 - _LEAST_SPREAD)
                high = max((highs[own] / centre)[known].max(), 1 + _LEAST_SPREAD)
            if name == "action.delay" and problem.robot.direct:
                low = min(max(low, model.opt.timestep / centre[0]), 1)
            if name.endswith(".density") and not shared:  # the saved body has its own inertial
                body = model.geom(name.removeprefix("geom.").removesuffix(".density")).bodyid[0]
                name = f"body.{model.body(body).name or f'#{body}'}.mass"
            ranges[name] = _range(low, high, mode="scale", shared=shared)
        elif known.any() and name != "action.delay":
            ranges[name] = _range(0, highs[own][known].min(), mode="add", shared=shared)
    return ranges


def gap_ranges(gap: Gap) -> dict[str, Range]:
    """From half to one and a half times each measured part of the gap."""
    sizes = gap.forces | {f"sensor.{name}.noise": size for name, size in gap.noise.items()}
    sizes |= {f"sensor.{name}.delay": lag for name, lag in gap.lags.items()}
    if gap.jitter > 0.01 * gap.control_period:
        sizes["loop.jitter"] = min(gap.jitter, gap.control_period)
    return {name: _range(*size * _GAP_SPREAD) for name, size in sizes.items() if size > 1e-9}


def write_regime(
    path: Path, comment: str, ranges: Mapping[str, Range] = {}, **entries: Any
) -> None:
    """Write a regime file with a `comment`, top-level `entries` and one line for each range."""
    lines = [f"# {line}" for line in comment.splitlines()]
    if "base" in entries:
        entries["base"] = {k: v[0] if len(v) == 1 else v for k, v in entries["base"].items()}
    entries = {"format_version": FORMAT_VERSION} | {k: v for k, v in entries.items() if v}
    lines += [tomli_w.dumps(entries), "[parameters]"] if ranges else [tomli_w.dumps(entries)]
    for name, spread in ranges.items():
        keys = {"mode": spread.mode} if spread.mode != "set" else {}
        more = tomli_w.dumps(keys | ({"shared": True} if spread.shared else {})).splitlines()
        table = ", ".join([f"range = {list(spread.ends)}", *more])
        lines.append(tomli_w.dumps({name: 0}).removesuffix("0\n") + f"{{ {table} }}")
    write_text(path, "\n".join(lines) + "\n")


def _range(low: float, high: float, **options: Any) -> Range:
    return Range(range=(float(f"{low:.4g}"), float(f"{high:.4g}")), **options)
