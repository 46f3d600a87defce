"""The class that connects a robot."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.user_code import find_class, names_a_file

_METHODS = ("reset", "read", "send", "stop")


class Robot(ABC):
    """A driver. Its methods are called one at a time on one thread, except as `stop` says.

    Attributes:
        commands: the names that `send` takes, in any order.
        simulated: marks its trials as simulated wherever they are reported.
    """

    commands: Sequence[str]
    simulated = False

    @abstractmethod
    def reset(self, goal: str) -> None:
        """Move to the start of a trial, and return once there."""

    @abstractmethod
    def read(self) -> Mapping[str, ArrayLike]:
        """The latest measurements by name, in SI units. `docs/deployment.md` lists the names."""

    @abstractmethod
    def send(self, command: Mapping[str, float]) -> Mapping[str, ArrayLike] | None:
        """Follow the command until the next. May return more to log, such as `<joint>.cmd`."""

    @abstractmethod
    def stop(self) -> None:
        """Make the robot safe. If another call is under way, this one comes on a second thread."""

    def score(self, trial: Mapping[str, Array]) -> float | None:
        """A finished trial's reward, from its log's columns, where the readings give none."""
        return None

    def close(self) -> None:  # noqa: B027
        """Let go of the connection. Called last, if crossgap made the instance."""


RobotSource = str | Robot | type[Robot]
"""`file.py:Class`, a class with a robot's methods, or an instance of one."""


def load_robot(source: RobotSource) -> Robot:
    """An instance of the driver, checked but not yet called."""
    robot: Any = source
    if isinstance(source, str):
        if not names_a_file(source):
            raise CrossgapError(f"a robot is path/to/file.py:Class, or sim; not {source!r}")
        robot = find_class(source, "robot", lambda cls: any(hasattr(cls, m) for m in _METHODS))
    cls = robot if isinstance(robot, type) else type(robot)
    if missing := [name for name in _METHODS if not defines(cls, name)]:
        raise CrossgapError(f"{cls.__name__} must define {', '.join(missing)}")
    robot = robot() if isinstance(robot, type) else robot
    names = getattr(robot, "commands", None)
    if isinstance(names, str) or not names:
        raise CrossgapError(f"{cls.__name__}.commands must list the names that its send() takes")
    return robot


def defines(cls: type, method: str) -> bool:
    """Whether a driver has a method of its own. It need not be a subclass of `Robot`."""
    return getattr(cls, method, None) not in (None, getattr(Robot, method))
