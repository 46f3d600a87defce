"""Running an exported policy."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.runtime.log import by_column, column_names
from crossgap.runtime.metadata import Metadata
from crossgap.runtime.onnx_file import open_session, read_file

OBSERVATION, STATE = "observation", "state"
Step = Callable[[dict[str, Array]], Sequence[Array]]
"""From (1, size) inputs by name to the (1, size) command and, if there is one, the next state."""

_MOST_NAMED = 12


class Policy:
    """Measurements go in and commands come out, in SI units.

    Attributes:
        metadata: names, units, limits and the control period.
        state: (1, size) its memory.
    """

    def __init__(self, metadata: Metadata, step: Step) -> None:
        self.metadata, self._step = metadata, step
        self._low, self._high = np.array([(c.low, c.high) for c in metadata.commands]).T
        self.reset()

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a file that `crossgap export` wrote."""
        return cls.from_bytes(read_file(Path(path)), str(path))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "the policy") -> Self:
        """The same, from the file's contents."""
        session, metadata = open_session(data, name)
        policy = cls(metadata, lambda inputs: session.run(None, inputs))
        policy.act({key: np.zeros(len(names)) for key, names in metadata.inputs.items()})
        policy.reset()  # the first call is the slow one
        return policy

    def reset(self) -> None:
        """Forget the past. Call it before each trial."""
        self.state = np.zeros((1, self.metadata.state_size), np.float32)

    def act(self, observation: ArrayLike | Mapping[str, ArrayLike]) -> Array:
        """The (commands,) command for this control step, within its limits.

        Args:
            observation: the task's observation vector, or values by name. A name is that of an
                element, of a vector with the elements `.x`, `.y`, ..., or of a whole input.
        """
        inputs = self.inputs(observation)
        if self.state.size:
            inputs[STATE] = self.state
        command, *state = self._step(inputs)
        if state:
            self.state = state[0]
        # Single precision can round a limit outwards.
        return np.minimum(np.maximum(command[0], self._low), self._high)

    def sent(self, command: ArrayLike) -> None:
        """Say that the robot got this command in place of the one from `act`."""
        if (start := self.metadata.action_at) is not None:
            action = 2 * (np.asarray(command) - self._low) / (self._high - self._low) - 1
            self.state = self.state.copy()
            self.state[0, start : start + len(action)] = action

    def inputs(self, given: ArrayLike | Mapping[str, ArrayLike]) -> dict[str, Array]:
        """What `act` would pass to the graph, or an error that says what is wrong."""
        values = given if isinstance(given, Mapping) else {OBSERVATION: given}
        inputs = {}
        for key, names in self.metadata.inputs.items():
            try:
                vector = np.array(
                    values[key] if key in values else _picked(values, key, names), "f"
                )
            except (TypeError, ValueError):
                raise CrossgapError(f"the {key} must be numbers") from None
            if vector.shape not in ((len(names),), (1, len(names))):
                raise CrossgapError(
                    f"the {key} has shape {vector.shape}, but the policy takes {len(names)} "
                    f"values: {listed(names)}"
                )
            if not (finite := np.isfinite(vector)).all():
                raise CrossgapError(f"{list(names)[finite.argmin()]} is not finite")
            inputs[key] = vector.reshape(1, -1)
        return inputs


def listed(names: Iterable[str]) -> str:
    """Names for a message."""
    names = list(names)
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _picked(values: Mapping[str, ArrayLike], key: str, names: Collection[str]) -> list[float]:
    columns = by_column(values)
    # A log's row holds a whole input as `observation.0` and so on.
    parts = [name for name in columns if name.startswith(f"{key}.")]
    if parts == column_names(key, len(parts)) and not set(parts) <= set(names):
        return [columns[name] for name in parts]
    if missing := [name for name in names if name not in columns]:
        raise CrossgapError(f"the policy needs {listed(missing)}, but got {listed(columns)}")
    return [columns[name] for name in names]
