"""What an exported policy says about itself."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Self

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Command:
    """One element of the command.

    Attributes:
        unit: empty if the task states none.
        low: the lowest value.
        high: the highest value.
        rate: its fastest change in simulation, in its unit per second.
    """

    name: str
    unit: str
    low: float
    high: float
    rate: float


@dataclass(frozen=True)
class Metadata:
    """The JSON under the file's metadata key `crossgap`.

    Attributes:
        task: its name.
        policy: the method and the regime that it was trained with.
        control_period: seconds between commands.
        horizon: control steps in a trial.
        settle_time: the last seconds of a trial, which decide its success.
        goals: the names of the evaluation goals.
        inputs: for each input of the graph but `state`, its elements' units by name, in order.
        commands: in order.
        bounds: by measurement, the lowest and highest value that is safe.
        state_size: 0 for a policy with no memory.
        action_at: where the state holds the previous command, mapped to ±1; None if it does not.
    """

    task: str
    policy: str
    control_period: float
    horizon: int
    settle_time: float
    goals: list[str]
    inputs: dict[str, dict[str, str]]
    commands: list[Command]
    bounds: dict[str, list[float]]
    state_size: int = 0
    action_at: int | None = None
    format_version: int = FORMAT_VERSION

    def to_json(self) -> str:
        """As it is stored."""
        return json.dumps(asdict(self))

    @classmethod
    def from_dict(cls, data: dict) -> Self:
        """From the parsed JSON."""
        return replace(cls(**data), commands=[Command(**entry) for entry in data["commands"]])
