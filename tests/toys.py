"""Small tasks with closed-form behaviour."""

from pathlib import Path

import numpy as np

import crossgap

CART = f"{__file__}:Cart"
SWING_UP = f"{Path(__file__).parents[1]}/examples/double_pendulum/swing_up.py:SwingUp"
QUICK = {
    "steps": 3000,
    "simulations": 16,
    "round_steps": 256,
    "random_steps": 512,
    "validations": 3,
}


class Cart(crossgap.Task):
    """Bring a cart to rest at the origin."""

    model = "cart.xml"
    control_period = 0.1
    horizon = 30
    goals = ("left", "right")

    def reset(self, scene, ids, rng):
        scene.qpos[ids] = rng.uniform(-1, 1, (len(ids), 1))

    def reset_to_goal(self, scene, ids, rng, goal):
        scene.qpos[ids] = -0.8 if goal == "left" else 0.8

    def score(self, scene, command):
        distance = np.abs(scene.qpos[:, 0])
        return crossgap.Score(-distance, distance < 0.1, distance)


class Reversible(Cart):
    """The command is the cart's velocity, but the motor may be wired the wrong way round.

    Only the position is seen, so any memoryless policy drives half of the carts away.
    """

    horizon = 40
    parameters = {"polarity": 1.0, "paint": 0.0}

    def reset(self, scene, ids, rng):
        scene.qpos[ids] = rng.uniform(-0.9, 0.9, (len(ids), 1))

    def setpoint(self, scene, command):
        scene.qvel[:] = 0.25 * command * scene.parameters["task.polarity"]
        return np.zeros_like(command)

    def observe(self, readings):
        return readings["rail.pos"]

    def ranges(self, suggested):
        return {
            "task.polarity": crossgap.Range(values=(-1, 1)),
            "task.paint": crossgap.uniform(0, 1),
        }


class HiddenGoal(Cart):
    """The goal shows only in the reward."""

    goals = ("default",)
    parameters = {"goal": 0.0}
    traced = "centre"

    def reset(self, scene, ids, rng):
        scene.qpos[ids] = rng.uniform(-0.05, 0.05, (len(ids), 1))

    reset_to_goal = crossgap.Task.reset_to_goal

    def score(self, scene, command):
        distance = np.abs(scene.qpos - scene.parameters["task.goal"])[:, 0]
        return crossgap.Score(-distance, distance < 0.1, distance)

    def ranges(self, suggested):
        return {"task.goal": crossgap.Range(values=(-0.5, 0.5))}


class Plain(crossgap.Task):
    """Any model, started from its defaults."""

    control_period = 0.02
    horizon = 50

    def score(self, scene, command):
        return crossgap.Score(np.zeros(scene.count), np.zeros(scene.count, bool))


def task_for(folder, xml, name="model.xml", base=Plain, **attributes):
    task = base()
    task.model = str(folder / name)
    Path(task.model).write_text(xml)
    vars(task).update(attributes)
    return task


def fixed(values):
    """A regime that sets each named parameter to one value."""
    ranges = {name: crossgap.Range(values=(value,)) for name, value in values.items()}
    return crossgap.Regime(parameters=ranges)


def started(task, regime="nr", count=1, physics="reference", **options):
    simulator = crossgap.Simulator(crossgap.load_task(task), regime, count, physics, **options)
    simulator.reset()
    return simulator


def hold(simulator, action, steps):
    """The steps that follow from holding one action."""
    actions = np.broadcast_to(action, (simulator.count, simulator.action_size))
    return [simulator.step(actions) for _ in range(steps)]
