"""Adapting a latent run on a robot."""

import functools
import itertools
from collections.abc import Callable
from pathlib import Path

from crossgap.deploy.driver import RobotSource
from crossgap.deploy.rig import RobotStopped, connected
from crossgap.deploy.safety import OutOfBounds, Safety
from crossgap.deploy.simulated.robot import SimulatedRobot
from crossgap.deploy.trial import Plan
from crossgap.errors import CrossgapError
from crossgap.export.description import command_step, rehearse
from crossgap.methods.latent.search import Trial, lasting_return
from crossgap.policy import Policy
from crossgap.runs.adaptation import Adaptation, latent_weights, require_trials
from crossgap.runs.run import Run
from crossgap.runtime.policy import Policy as Deployed


def adapt_on_robot(
    run: Run | str | Path,
    robot: RobotSource,
    *,
    out: str | Path,
    trials: int = 30,
    search: str = "guided",
    seed: int = 0,
    goal: str | None = None,
    safety: str | Path | Safety | None = None,
    on_trial: Callable[[Trial], object] | None = None,
) -> Run:
    """As `adapt`, with each rollout a trial on the robot under the rules of `deploy_policy`.

    A safety stop ends it with `RobotStopped`, and the same call goes on. A latent that crossed a
    bound then counts as the worst. Logs are kept under `out`, in `robot/`.
    """
    require_trials(trials)
    source = run if isinstance(run, Run) else Run(run)
    latent_weights(source)
    # The limits must suit every latent that the search may try.
    metadata = rehearse(source, source.informed_policy(source.regime))[0]
    goal = goal or metadata.goals[0]
    if goal not in metadata.goals:
        raise CrossgapError(f"the goal must be one of {', '.join(metadata.goals)}, not {goal!r}")

    def deployed(policy: Policy) -> Deployed:
        return Deployed(metadata, functools.partial(command_step, policy, metadata))

    folders = (Path(out, "robot", str(number)) for number in itertools.count())
    logs = next(folder for folder in folders if not folder.exists())
    with connected(robot, deployed(source.policy), logs, safety) as rig:
        if not rig.scores:
            raise CrossgapError("adapting needs a reward: read `reward` or `cost`, or define score")
        world = robot.world if isinstance(robot, SimulatedRobot) else None
        adaptation = Adaptation(source, out, search, seed, None, world, rig.deployment.place)
        while len(adaptation.trials) < trials:
            proposal = adaptation.ask()
            try:
                trial = rig.run(Plan(deployed(proposal.policy), goal, metadata.horizon))
            except RobotStopped as stop:
                if isinstance(stop.__cause__, OutOfBounds) and stop.deployment.trials[-1].steps:
                    adaptation.tell(proposal, None)
                raise
            if trial.total_reward is None:
                raise CrossgapError("the robot's score() gave this trial no reward")
            total = lasting_return(trial.total_reward, trial.fell, trial.steps, metadata.horizon)
            adaptation.tell(proposal, total.item())
            if on_trial:
                on_trial(adaptation.trials[-1])
    return adaptation.finish()
