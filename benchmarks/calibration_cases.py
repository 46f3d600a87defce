"""Robots with known answers, and judges that use plain MuJoCo and none of crossgap's replay."""

import json
import math
import runpy
from pathlib import Path

import mujoco
import numpy as np
from mujoco import rollout

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
PENDULUM = EXAMPLES / "double_pendulum"
XL330 = runpy.run_path(str(EXAMPLES / "xl330" / "convert.py"))


def window_error(model, time, positions, velocities, commands, seconds=0.5):
    """RMS position error of open-loop replays that restart from the logged state."""
    data, step, errors = mujoco.MjData(model), model.opt.timestep, []
    steps = round(seconds / step)

    def held(times):
        return commands[(np.searchsorted(time, times + 1e-9, "right") - 1).clip(0)]

    for first in np.searchsorted(
        time, np.arange(time[0], time[-1] - 0.99 * seconds, seconds) - 1e-9
    ):
        mujoco.mj_resetData(model, data)
        for actuator, samples in enumerate(model.actuator_history[:, 0]):
            if samples:
                past = step * np.arange(-samples, 0)
                values = np.ascontiguousarray(held(time[first] + past)[:, actuator])
                mujoco.mj_initCtrlHistory(model, data, actuator, past, values)
        data.qpos, data.qvel = positions[first], velocities[first]
        state = np.empty(mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS))
        mujoco.mj_getState(model, data, state, mujoco.mjtState.mjSTATE_FULLPHYSICS)
        grid = time[first] + step * np.arange(steps + 1)
        path = rollout.rollout(model, data, state, held(grid[:-1]))[0][0, :, 1 : 1 + model.nq]
        path = np.vstack([positions[first], path])
        rows = (time > grid[0]) & (time <= grid[-1] + 1e-9)
        simulated = np.column_stack([np.interp(time[rows], grid, column) for column in path.T])
        errors.append(simulated - positions[rows])
    return float(np.sqrt(np.mean(np.concatenate(errors) ** 2)))


def pendulum_run(path):
    """Time, angles, speeds and commanded torques of one of DFKI's runs."""
    table = np.genfromtxt(path, delimiter=",", names=True)
    pairs = ("pos_meas", "vel_meas", "tau_con")
    return table["time"], *(np.column_stack([table[f"{k}1"], table[f"{k}2"]]) for k in pairs)


def published_pendulum(folder):
    """DFKI's own fit as a MuJoCo model. Its inertias are about the joints."""
    lines = (folder / "published_parameters.yml").read_text().splitlines()
    fit = {key: float(value) for key, value in (line.split(":") for line in lines)}
    model = mujoco.MjModel.from_xml_path(str(PENDULUM / "dfki.xml"))
    for link in (1, 2):
        mass, reach = fit[f"m{link}"], fit[f"r{link}"]
        model.body_mass[link], model.body_ipos[link] = mass, [0, 0, -reach]
        model.body_inertia[link] = fit[f"I{link}"] - mass * reach**2
        model.dof_damping[link - 1] = fit[f"b{link}"]
        model.dof_frictionloss[link - 1] = fit[f"cf{link}"] * math.pi / 2
    model.dof_armature[:] = fit["Ir"] * fit["gr"] ** 2
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model


def combinations(model):
    """m1·r1 + m2·l1, m2·r2 and I1 + m2·l1²: what the pendulum's motion determines."""
    (m1, m2), (r1, r2) = model.body_mass[1:], -model.body_ipos[1:, 2]
    length = -model.body_pos[2, 2]
    about_joint = model.body_inertia[1, 1] + m1 * r1**2
    return np.array([m1 * r1 + m2 * length, m2 * r2, about_joint + m2 * length**2])


def published_xl330(folder):
    """Rhoban's own fit in the example's model, at a gain register of 400."""
    fit = json.loads((folder / "published_parameters.json").read_text())
    spec = mujoco.MjSpec.from_file(str(EXAMPLES / "xl330" / "xl330.xml"))
    stall, axle = XL330["VOLTS"] * fit["kt"] / fit["R"], spec.joint("axle")
    spec.actuator("servo").set_to_position(kp=stall * XL330["DUTY_PER_RADIAN"] * 400)
    spec.actuator("servo").forcerange = [-stall, stall]
    spec.actuator("back_emf").set_to_velocity(kv=fit["kt"] ** 2 / fit["R"])
    axle.armature, axle.frictionloss = fit["armature"], fit["friction_base"]
    spec.tendon("load").frictionloss = 0  # that fit has no such term
    axle.damping = [fit["friction_viscous"], 0, 0]
    model = spec.compile()
    model.qpos0[0] -= fit["q_offset"]  # gravity acts on the angle plus this offset
    return model


def xl330_error(model, path):
    """Mean absolute error over a whole run, replayed from its first sample alone."""
    raw = json.loads(path.read_text())
    time, position, goal, enabled = (
        np.array([entry[key] for entry in raw["entries"]], float)
        for key in ("timestamp", "position", "goal_position", "torque_enable")
    )
    model = model.__copy__()
    data, gain, bias = mujoco.MjData(model), model.actuator_gainprm, model.actuator_biasprm
    gain[0] *= raw["kp"] / 400
    bias[0] *= raw["kp"] / 400
    powered = gain.copy(), bias.copy()
    data.qpos, simulated = position[0], []
    grid = np.arange(time[0], time[-1], model.opt.timestep)
    for row in np.searchsorted(time, grid, "right") - 1:
        simulated.append(data.qpos[0])
        gain[:], bias[:] = (values * enabled[row] for values in powered)
        data.ctrl = goal[row], 0
        mujoco.mj_step(model, data)
    return float(np.abs(np.interp(time, grid, simulated) - position).mean())


def legged_robot(folder, seconds, legs=4, seed=0, delay=0.012):
    """A clamped robot with three servos a leg, and one 200 Hz log of it with other joints.

    Returns the model's path, the log's path and the true values by parameter name.
    """
    spec, rng = mujoco.MjSpec(), np.random.default_rng(seed)
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for leg in range(legs):
        body = spec.worldbody.add_body(pos=[0.4 * (leg // 2), 0.3 * (leg % 2), 1])
        for part, axis, length in (("hip", 0, 0.05), ("thigh", 1, 0.2), ("knee", 1, 0.2)):
            name = f"{part}{leg}"
            body.add_joint(name=name, axis=np.eye(3)[axis], range=[-90, 90])
            body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, size=[0.025, 0, 0]).fromto = [
                *(0, 0, 0),
                *(0, 0, -length),
            ]
            servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            servo.set_to_position(kp=20, kv=0.3)
            body = body.add_body(pos=[0, 0, -length])
    folder.mkdir(parents=True, exist_ok=True)
    spec.compile()
    (folder / "robot.xml").write_text(spec.to_xml())

    truth, names = {"action.delay": delay}, [joint.name for joint in spec.joints]
    for joint, servo in zip(spec.joints, spec.actuators, strict=True):
        values = rng.uniform([0.005, 0.05, 0.05], [0.03, 0.4, 0.3])
        joint.armature, joint.damping[0], joint.frictionloss = values
        kinds = ("armature", "damping", "frictionloss")
        truth |= {f"joint.{joint.name}.{k}": v for k, v in zip(kinds, values, strict=True)}
        servo.delay, servo.nsample, servo.interp = truth["action.delay"], 14, 1
    spec.option.timestep = 0.001  # the real robot is not the model's discretisation
    model = spec.compile()
    time = np.arange(round(200 * seconds)) / 200
    rates, phases = 2 * np.pi * rng.uniform(0.2, 3, (4, model.nu)), rng.uniform(0, 7, (4, model.nu))
    commands = 0.15 * np.sin(time[:, None, None] * rates + phases).sum(axis=1)
    commands *= time.clip(max=1)[:, None]
    start = np.zeros(mujoco.mj_stateSize(model, mujoco.mjtState.mjSTATE_FULLPHYSICS))
    data = mujoco.MjData(model)
    mujoco.mj_getState(model, data, start, mujoco.mjtState.mjSTATE_FULLPHYSICS)
    path = rollout.rollout(model, data, start, commands.repeat(5, axis=0))[0][0]
    states = np.vstack([start, path[4:-1:5]])[:, 1 : 1 + 2 * model.nv]
    states += rng.standard_normal(states.shape) * np.repeat([3e-4, 0.01], model.nv)
    header = ["time"] + [f"{name}.{kind}" for kind in ("pos", "vel", "cmd") for name in names]
    table = np.column_stack([time, states, commands])
    np.savetxt(folder / "log.csv", table, "%.7f", ",", header=",".join(header), comments="")
    return folder / "robot.xml", folder / "log.csv", truth
