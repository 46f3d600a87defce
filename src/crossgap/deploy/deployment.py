"""Running an exported policy on a robot."""

from collections.abc import Sequence
from pathlib import Path

from crossgap.deploy.driver import RobotSource
from crossgap.deploy.results import Deployment
from crossgap.deploy.rig import OnTrial, connected
from crossgap.deploy.safety import Safety
from crossgap.deploy.trial import Plan
from crossgap.errors import CrossgapError, unknown_name
from crossgap.runtime.policy import Policy


def deploy_policy(
    policy: str | Path | Policy,
    robot: RobotSource,
    *,
    out: str | Path,
    trials: int = 1,
    goals: Sequence[str] = (),
    safety: str | Path | Safety | None = None,
    dry_run: bool = False,
    on_trial: OnTrial = None,
) -> Deployment:
    """Run trials at the control rate. The first safety stop ends them all, with `RobotStopped`.

    Args:
        policy: a file that `export` wrote.
        robot: `file.py:Class`, or a driver's class or instance.
        out: a new or empty folder, for a log of each trial and `deployment.json`.
        trials: for each goal.
        goals: by default, all the task's evaluation goals, in turn.
        safety: a TOML file with changes to the policy's own rules.
        dry_run: read, act and log, but call nothing else of the driver's.
        on_trial: called as each trial is saved.
    """
    loaded = policy if isinstance(policy, Policy) else Policy.load(policy)
    metadata, goals = loaded.metadata, [goals] if isinstance(goals, str) else goals
    if trials < 1:
        raise CrossgapError("trials must be at least 1")
    for goal in goals:
        if goal not in metadata.goals:
            raise unknown_name("goal", goal, metadata.goals)
    with connected(robot, loaded, Path(out), safety, dry_run) as rig:
        for _ in range(trials):
            for goal in goals or metadata.goals:
                rig.run(Plan(loaded, goal, metadata.horizon), on_trial)
    return rig.deployment
