"""What training reports as it goes."""

from dataclasses import dataclass

from pydantic import BaseModel

from crossgap.policy import Policy


class Metrics(BaseModel):
    """The state of training at one validation.

    Attributes:
        stage: the part of the method that was training.
        steps: control steps so far, over all simulations and stages.
        seconds: wall time so far, over all resumptions.
        cpu_seconds: processor time so far, over all threads. It hardly depends on the load.
        episodes: training episodes so far.
        blow_ups: how many of those blew up and were dropped.
        training_return: mean return of the exploring episodes since the last validation.
        critic_loss: of the latest round, in scaled units; in stage `estimator`, the estimator's.
        validation_success: on training starts and goals, without exploration.
        validation_return: mean return of those episodes.
        validation_cost: their mean final cost.
        selected: whether this policy became the one that its stage keeps.
    """

    stage: str = "policy"
    steps: int
    seconds: float
    cpu_seconds: float | None = None
    episodes: int
    blow_ups: int
    training_return: float | None
    critic_loss: float | None
    validation_success: float
    validation_return: float
    validation_cost: float
    selected: bool


@dataclass(frozen=True)
class Progress:
    """Passed to a callback after every round.

    Attributes:
        steps: control steps so far.
        total: the budget.
        policy: the current policy.
        metrics: of the latest validation, if there was one.
        stage: the part of the method that is training.
    """

    steps: int
    total: int
    policy: Policy
    metrics: Metrics | None
    stage: str
