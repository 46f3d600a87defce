"""Recording evaluation trials so that they can be drawn."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import mujoco
import numpy as np

from crossgap.arrays import Array
from crossgap.evaluate.evaluation import Trials
from crossgap.evaluate.rollout import Recorder
from crossgap.runs.run import Run
from crossgap.sim.regime import Regime


@dataclass(frozen=True)
class Clip:
    """One episode.

    Attributes:
        goal: its evaluation goal.
        model: with that episode's parameters.
        period: seconds between recorded steps.
        qpos: (steps + 1, nq).
        mocap_pos: (steps + 1, mocap bodies, 3).
        mocap_quat: (steps + 1, mocap bodies, 4).
    """

    goal: str
    model: mujoco.MjModel
    period: float
    qpos: Array
    mocap_pos: Array
    mocap_quat: Array

    @property
    def duration(self) -> float:
        """Seconds."""
        return self.period * (len(self.qpos) - 1)

    def frames(self, rate: float) -> Iterator[mujoco.MjData]:
        """The same `MjData`, posed anew `rate` times a simulated second."""
        data, velocity = mujoco.MjData(self.model), np.zeros(self.model.nv)
        for position in np.arange(int(self.duration * rate + 1e-9) + 1) / (rate * self.period):
            step = int(position)
            data.qpos[:] = self.qpos[step]
            following = self.qpos[min(step + 1, len(self.qpos) - 1)]
            mujoco.mj_differentiatePos(self.model, velocity, 1, data.qpos, following)
            mujoco.mj_integratePos(self.model, data.qpos, velocity, position - step)
            data.mocap_pos[:], data.mocap_quat[:] = self.mocap_pos[step], self.mocap_quat[step]
            mujoco.mj_kinematics(self.model, data)
            mujoco.mj_comPos(self.model, data)
            mujoco.mj_camlight(self.model, data)
            yield data


@dataclass(frozen=True)
class Motion:
    """Evaluation trials with their poses."""

    trials: Trials

    def clip(self, goal: int, trial: int = 0) -> Clip:
        """One trial of the goal with that index."""
        simulator, episodes = self.trials.simulator, self.trials.episodes
        row = self.trials.of_goal(goal).start + trial
        poses = {
            name: np.ascontiguousarray(values[: episodes.length[row] + 1, row])
            for name, values in episodes.records.items()
        }
        task, model = simulator.task, simulator.scene.batch.get_model(row)
        return Clip(task.goals[goal], model, task.control_period, **poses)

    def clips(self) -> list[Clip]:
        """The first trial of each goal."""
        return [self.clip(goal) for goal in range(len(self.trials.simulator.task.goals))]


def record_motion(
    run: Run, trials: int, seed: int, regime: str | Path | Regime | None = None
) -> Motion:
    """The same trials as `Run.evaluate` scores."""

    def reader(name: str) -> Recorder:
        return lambda scene: scene.field(name)

    record = {name: reader(name) for name in ("qpos", "mocap_pos", "mocap_quat")}
    return Motion(run.trials(trials, seed, regime, record))
