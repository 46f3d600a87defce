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
