"""A connected robot, on which trials run under the safety rules and are logged."""

import contextlib
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from crossgap.deploy.driver import Robot, RobotSource, defines, load_robot
from crossgap.deploy.guard import Guard, Halt
from crossgap.deploy.results import RESULTS, Deployment, Trial
from crossgap.deploy.safety import Rules, Safety
from crossgap.deploy.trial import Loop, Plan, Row, as_row
from crossgap.errors import CrossgapError
from crossgap.files import require_new_folder, write_text
from crossgap.runtime.log import LogWriter
from crossgap.runtime.policy import Policy

OnTrial = Callable[[Trial], object] | None
_KILLED = "the process was killed, and could not stop the robot"


class RobotStopped(CrossgapError):
    """Safety ended a trial. Its log and the results so far are saved.

    Attributes:
        deployment: those results.
    """

    def __init__(self, message: str, deployment: Deployment) -> None:
        super().__init__(message)
        self.deployment = deployment


class Rig:
    """Made by `connected`.

    Attributes:
        deployment: the trials so far.
        first: the readings from before anything moved.
        scores: whether the driver gives trials a reward.
    """

    def __init__(
        self, robot: Robot, guard: Guard, policy: Policy, safety: Safety, out: Path, dry_run: bool
    ) -> None:
        metadata = policy.metadata
        self._guard, self._rules, self._out = guard, Rules(metadata, safety), out
        self._has_score = defines(type(robot), "score")
        self.first: Row = as_row(guard.call("read", safety.reset_timeout), "read")
        self._rules.require_names(list(robot.commands), self.first)
        policy.inputs(dict.fromkeys(self.first, 0.0))  # a sensor may need the reset to see anything
        self.scores = self._has_score or bool({"reward", "cost"} & set(self.first))
        self.deployment = Deployment(
            task=metadata.task,
            policy=metadata.policy,
            robot=type(robot).__name__,
            simulated=getattr(robot, "simulated", False),
            dry_run=dry_run,
            control_period=metadata.control_period,
            safety=safety,
        )

    def run(self, plan: Plan, on_trial: OnTrial = None) -> Trial:
        """Reset, run one trial and stop. Raises `RobotStopped` if safety ended it."""
        deployment, guard = self.deployment, self._guard
        name = f"{len(deployment.trials):03}-" + re.sub(r"[^\w.-]", "_", plan.goal)[:40] + ".csv"
        guard.sleep_until(0.0)
        self._out.mkdir(parents=True, exist_ok=True)
        deployment.trials.append(Trial(log=name, goal=plan.goal, stopped=_KILLED))
        self._save()
        cause: BaseException | None = None
        with LogWriter(self._out / name) as log:
            loop = Loop(guard, self._rules, plan, log, deployment.dry_run)
            try:
                if not deployment.dry_run:
                    guard.call("reset", deployment.safety.reset_timeout, plan.goal)
                loop.run()
            except BaseException as error:
                cause = error
            failure = None if deployment.dry_run else guard.stop()
            reasons = [_reason(cause)] if cause else []
            reasons += [f"THE ROBOT MAY STILL BE MOVING: {failure}"] if failure else []
            try:
                loop.flush()
            except OSError as error:
                reasons.append(_reason(error))
        trial = self._judged(loop, plan, "; ".join(reasons) or None)
        if on_trial:
            on_trial(trial)
        if trial.stopped:
            message = f"stopped in {self._out / name}: {trial.stopped}"
            raise RobotStopped(message, deployment) from cause
        return trial

    def _judged(self, loop: Loop, plan: Plan, stopped: str | None) -> Trial:
        course, trials = loop.course, self.deployment.trials
        lateness, columns = course.lateness or [0.0], course.columns()
        figures = {
            "steps": max(len(course.rows) - 1, 0),
            "stopped": stopped,
            "missed_deadlines": course.missed,
            "limited_steps": course.limited,
            "jitter": (float(np.mean(lateness)), *np.quantile(lateness, [0.99, 1]).tolist()),
        }
        trials[-1] = trials[-1].model_copy(update=figures)
        if plan.steps == plan.policy.metadata.horizon and not self.deployment.dry_run:
            trials[-1] = trials[-1].scored(columns, plan.policy.metadata)
            if self._has_score and not stopped:
                self._save()  # a person may take their time
                trials[-1].total_reward = self._reward(columns, trials[-1].total_reward)
        self._save()
        return trials[-1]

    def _reward(self, columns: object, measured: float | None) -> float | None:
        reward = self._guard.call("score", math.inf, columns)
        if reward is None:
            return measured
        if not math.isfinite(value := as_row({"reward": reward}, "score").get("reward", math.nan)):
            raise Halt(f"score() must return one finite number, not {reward!r:.80}")
        return value

    def _save(self) -> None:
        write_text(self._out / RESULTS, self.deployment.model_dump_json(indent=1) + "\n")


@contextlib.contextmanager
def connected(
    source: RobotSource,
    policy: Policy,
    out: Path,
    safety: str | Path | Safety | None = None,
    dry_run: bool = False,
) -> Iterator[Rig]:
    """Load the driver and check its names against the policy's. Nothing moves, or is written."""
    require_new_folder(out)
    safety = Safety.load(safety)
    Rules(policy.metadata, safety)  # a wrong file is refused before the driver connects
    robot = load_robot(source)
    with Guard(robot) as guard:
        try:
            yield Rig(robot, guard, policy, safety, out, dry_run)
        finally:
            if robot is not source and defines(type(robot), "close"):
                guard.close()


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, CrossgapError) else f"{type(error).__name__}: {error}"
