"""A small robot, and logs of it that plain MuJoCo makes."""

import mujoco
import numpy as np
from toys import Plain

from crossgap.calibrate.calibration import load_problem

TRUE = {"armature": 0.02, "damping": 0.15, "frictionloss": 0.05}
DELAY = 0.02


def pendulum(joint="", actuator='<motor name="motor" joint="hinge" ctrlrange="-2 2" {}/>', **parts):
    """MJCF of a 1 kg pendulum. `parts` add to the actuator (`delay`), `body` and `world`."""
    return f"""<mujoco><compiler angle="radian"/><option timestep="0.005"/>
      <worldbody>{parts.get("world", "")}<body name="arm">
        <joint name="hinge" axis="0 1 0" {joint}/>
        <inertial pos="0 0 -0.2" mass="1" diaginertia="0.01 0.01 0.001"/>{parts.get("body", "")}
      </body></worldbody>
      <actuator>{actuator.format(parts.get("delay", ""))}</actuator></mujoco>"""


def real(delay=DELAY, **changes):
    """The robot that `pendulum()` is a guess at."""
    joint = " ".join(f'{key}="{value}"' for key, value in TRUE.items()) + changes.pop("joint", "")
    return pendulum(joint, delay=f'delay="{delay}" nsample="12" interp="linear"', **changes)


def drive(xml, seconds=5, seed=0, noise=(0, 0), shake=0.0, off_after=np.inf, start=0.0, step=0.0):
    """Columns of a 100 Hz log. `shake` bounds a random torque that is redrawn every 20 ms."""
    model, rng = mujoco.MjModel.from_xml_string(xml), np.random.default_rng(seed)
    data, time = mujoco.MjData(model), np.arange(round(100 * seconds)) / 100
    rates, phases = 2 * np.pi * np.array([0.3, 0.9, 2.3]), rng.uniform(0, 7, 3)
    commands = 0.3 * np.sin(time[:, None] * rates + phases).sum(axis=1) * (time > 0) + step
    data.qpos[0], states = start, []
    for row, command in enumerate(commands):
        states.append([data.qpos[0], data.qvel[0]])
        if row % 2 == 0:
            data.qfrc_applied[0] = rng.uniform(-shake, shake)
        if time[row] >= off_after:
            model.actuator_gainprm[:] = model.actuator_biasprm[:] = 0
        data.ctrl[:] = command
        mujoco.mj_step(model, data, 2)
    position, velocity = (states + noise * rng.standard_normal((len(time), 2))).T
    return {"time": time, "hinge.pos": position, "hinge.vel": velocity, "motor.cmd": commands}


def as_text(columns, separator=","):
    rows = np.column_stack(list(columns.values())).tolist()
    lines = [list(columns), *([repr(cell) for cell in row] for row in rows)]
    return "".join(separator.join(line) + "\n" for line in lines)


def saved(folder, name, content):
    """A file with text or, given columns, with a CSV log."""
    path = folder / name
    path.write_text(content if isinstance(content, str) else as_text(content), encoding="utf-8")
    return path


def solved(source, logs, held_out=(), **choices):
    """The problem, and each unknown's value and status by name."""
    problem = load_problem(source, logs, held_out, threads=1, **choices)
    x, verdict = problem.solve()
    names = [unknown.name for unknown in problem.unknowns.all]
    values = dict(zip(names, problem.unknowns.values(x), strict=True))
    return problem, values, dict(zip(names, verdict.status, strict=True))


def task_of(model, control_period=0.02):
    task = Plain()
    task.model, task.control_period = str(model), control_period
    return task
