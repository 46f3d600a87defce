"""Compiling a task's model."""

import inspect
import logging
from numbers import Integral, Real
from pathlib import Path

import mujoco

from crossgap.errors import CrossgapError
from crossgap.sim.task import Physics, Task
from crossgap.sim.urdf import adapt_urdf

# Without a handler MuJoCo prints each warning and writes MUJOCO_LOG.TXT into the working directory.
# The simulator reads the warning counters instead.
if mujoco.get_mju_user_warning() is None:
    mujoco.set_mju_user_warning(logging.getLogger("crossgap.mujoco").debug)


def model_path(task: Task) -> Path:
    """The model file, found beside the class that names it."""
    owner = next((cls for cls in type(task).__mro__ if "model" in vars(cls)), type(task))
    source = getattr(inspect.getmodule(owner), "__file__", None)
    return (Path(source).parent if source else Path.cwd()) / task.model


def compile_model(task: Task, physics: Physics) -> tuple[mujoco.MjSpec, mujoco.MjModel, int]:
    """The edited spec, its compiled model, and the control period in reference timesteps."""
    _check_attributes(task)
    path = model_path(task)
    spec = _load_spec(path)
    task.build(spec, physics)
    ticks = _steps_in(task.control_period, spec.option.timestep, "the model's timestep")
    task.controller.build(spec, physics == "coarse")
    if physics == "coarse" and task.coarse_timestep:
        _steps_in(task.control_period, task.coarse_timestep, "coarse_timestep")
        spec.option.timestep = task.coarse_timestep
        if spec.option.integrator == mujoco.mjtIntegrator.mjINT_EULER:
            spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for body in spec.bodies:
        body.simple = False  # lets a regime move any centre of mass
    return spec, _compile(spec, path), ticks


def load_model(path: Path) -> mujoco.MjModel:
    """An MJCF or URDF file, compiled as it is."""
    return _compile(_load_spec(path), path)


def needs_own_data(model: mujoco.MjModel) -> bool:
    """Whether simulations cannot share an `MjData`, which is faster where they can."""
    sleeps = model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_SLEEP)
    return bool(sleeps or model.nplugin or model.nflex)


def _load_spec(path: Path) -> mujoco.MjSpec:
    if not path.is_file():
        raise CrossgapError(f"there is no model file {path}")
    try:
        spec = mujoco.MjSpec.from_file(str(path))
    except ValueError as error:
        raise _broken(path, error) from None
    if path.suffix.lower() == ".urdf":
        adapt_urdf(spec, path)
    return spec


def _compile(spec: mujoco.MjSpec, path: Path) -> mujoco.MjModel:
    try:
        return spec.compile()
    except ValueError as error:
        raise _broken(path, error) from None


def _check_attributes(task: Task) -> None:
    name = type(task).__name__
    if not isinstance(getattr(task, "model", None), str | Path):
        raise CrossgapError(f"{name}.model must be the path of an MJCF or URDF file")
    expected = {
        "control_period": (Real, "a positive number of seconds"),
        "horizon": (Integral, "a positive whole number of control steps"),
        "training_steps": (Integral, "a positive whole number of control steps"),
    }
    if task.coarse_timestep is not None:
        expected["coarse_timestep"] = expected["control_period"]
    for attribute, (kind, wording) in expected.items():
        value = getattr(task, attribute, None)
        if not (isinstance(value, kind) and 0 < float(value) < float("inf")):
            raise CrossgapError(f"{name}.{attribute} must be {wording}, not {value!r}")
    if isinstance(task.goals, str) or not task.goals:
        raise CrossgapError(f"{name}.goals must be a list of at least one name")


def _steps_in(period: float, timestep: float, what: str) -> int:
    steps = round(period / timestep)
    if steps < 1 or abs(period / timestep - steps) > 1e-3:
        raise CrossgapError(
            f"control_period ({period:g} s) must be a whole multiple of {what} ({timestep:g} s)"
        )
    return steps


def _broken(path: Path, error: ValueError) -> CrossgapError:
    return CrossgapError(f"MuJoCo cannot load {path}: {' '.join(str(error).split())}")
