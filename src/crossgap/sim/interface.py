"""The names and units of what a task's robot measures and is commanded."""

from collections.abc import Mapping

import numpy as np

from crossgap.errors import CrossgapError
from crossgap.runtime.log import by_column, column_names
from crossgap.sim.names import scalar_joints
from crossgap.sim.simulator import Simulator
from crossgap.sim.task import Readings, Task

Units = dict[str, str]
"""By element, in order. A unit that nobody stated is empty."""


def observation_units(simulator: Simulator) -> Units:
    """The task's `observed`. By default, an element that copies a measurement has its name."""
    task, size = simulator.task, simulator.observation_size
    if task.observed is not None:
        return _stated(task, "observed", task.observed, size)
    rng = np.random.default_rng(0)
    readings = {
        name: rng.uniform(0.1, 0.9, value.shape)
        for name, value in task.measure(simulator.scene).items()
    }
    sources = {value: name for name, value in _first_row(readings).items()}
    defaults = zip(task.observe(readings)[0], column_names("observation", size), strict=True)
    names = [sources.pop(value, default) for value, default in defaults]
    return _with_units(simulator, names)


def internal_units(simulator: Simulator) -> Units:
    """Of the task's `internals`."""
    return _with_units(simulator, list(_first_row(simulator.task.internals(simulator.scene))))


def command_units(simulator: Simulator) -> Units:
    """The task's `commanded`. By default, the controller's own setpoints, if commands are those."""
    task, size = simulator.task, simulator.action_size
    if task.commanded is not None:
        return _stated(task, "commanded", task.commanded, size)
    if type(task).setpoint is Task.setpoint:
        return task.controller.setpoint_units(simulator.model)
    return dict.fromkeys(column_names("command", size), "")


def _first_row(readings: Readings) -> dict[str, float]:
    return by_column({name: value[0] for name, value in readings.items()})


def _with_units(simulator: Simulator, names: list[str]) -> Units:
    known: Units = {}
    for joint, unit in scalar_joints(simulator.model).items():
        known |= {f"{joint}.pos": unit, f"{joint}.vel": f"{unit}/s"}
    setpoints = simulator.task.controller.setpoint_units(simulator.model)
    known |= {f"{name}.last_cmd": unit for name, unit in setpoints.items()}
    return {name: known.get(name, "") for name in names}


def _stated(task: Task, attribute: str, units: Mapping[str, str], size: int) -> Units:
    if not isinstance(units, Mapping) or len(units) != size:
        raise CrossgapError(
            f"{type(task).__name__}.{attribute} must be a dict that gives each of the {size} "
            "elements a name and a unit"
        )
    return dict(units)
