"""The varied dynamics that are worth identifying."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from crossgap.arrays import Array, Ids
from crossgap.errors import CrossgapError, lookup, unknown_name
from crossgap.policy import Arrays
from crossgap.sim.parameters import Parameters
from crossgap.sim.simulator import Simulator
from crossgap.sim.streams import Stream

_WHITE_NOISE = ("action.noise", "action.gain_noise", "loop.jitter")
_TIMING_AND_BIAS = ("action.offset", "action.delay", "servo.period")
_DRAWS = 1000
_TRIALS = 16
_LONGEST_TRIAL = 40
_ACTION_MEMORY = 0.9
_NEGLIGIBLE = 1e-9  # of a measurement's spread


class Dynamics:
    """Some of a regime's draws, each mapped linearly from its range to ±1.

    Args:
        parameters: the table, under that regime.
        draws: for each draw, the labels of the columns that share it.
        ends: (2, draws) the ranges; by default, the regime's.

    Attributes:
        labels: of the first column of each draw.
    """

    def __init__(
        self, parameters: Parameters, draws: Sequence[Sequence[str]], ends: Array | None = None
    ) -> None:
        known = {label: column for column, label in enumerate(column_labels(parameters))}
        self._parameters, self._draws = parameters, draws
        self.labels = [labels[0] for labels in draws]
        self._columns = [[lookup("parameter", name, known) for name in names] for names in draws]
        self._first = np.array([columns[0] for columns in self._columns], np.intp)
        self._ends = np.array(parameters.extremes())[:, self._first] if ends is None else ends
        low, high = self._ends
        self._centre, self._half_range = (high + low) / 2, (high - low) / 2

    @classmethod
    def stored_in(cls, weights: Arrays, parameters: Parameters) -> "Dynamics":
        """The dynamics that `as_weights` recorded, with the ranges that they had then."""
        return cls(parameters, json.loads(weights["dynamics"].tobytes()), weights["dynamics.ends"])

    def __len__(self) -> int:
        return len(self.labels)

    def __call__(self, values: Array) -> Array:
        """(..., len(self)) scaled draws, from (..., columns) values of the whole table."""
        return (values[..., self._first] - self._centre) / self._half_range

    def as_weights(self) -> dict[str, Array]:
        """The labels and ranges, to store with a policy."""
        labels = np.frombuffer(json.dumps(self._draws).encode(), np.uint8)
        return {"dynamics": labels, "dynamics.ends": self._ends}

    def imposed(self, values: Array, source: Array, draws: Ids | None = None) -> Array:
        """(n, columns) `values`, with these dynamics, or some of them, taken from `source`."""
        chosen = self._columns if draws is None else [self._columns[draw] for draw in draws]
        columns, values = np.concatenate(chosen), values.copy()
        values[:, columns] = source[..., columns]
        return values

    def at(self, scaled: Array) -> Array:
        """(n, columns) values with these (n, len(self)) scaled draws, and all else nominal."""
        low, high = self._parameters.extremes()
        values = np.tile(self._parameters.nominal, (len(scaled), 1))
        for draw, columns in zip(scaled.T, self._columns, strict=True):
            values[:, columns] = low[columns] + (draw[:, None] + 1) / 2 * (high - low)[columns]
        return values

    def target(self, chosen: Mapping[str, float], complete: bool) -> dict[str, float]:
        """Values by full parameter name: those chosen and, if `complete`, the others at nominal.

        A task's own parameters may be named without `task.`. Vectors stay as the regime has them.
        """
        names, nominal = self._parameters.names, self._parameters.nominal
        columns = [column for columns in self._columns for column in columns if complete]
        values = {names[c]: float(nominal[c]) for c in columns if names.count(names[c]) == 1}
        for name, value in chosen.items():
            found = [n for n in (name, f"task.{name}", f"task.{name.lower()}") if n in names]
            if not found:
                factors = [name.removeprefix("task.") for name in self.labels]
                raise CrossgapError(f"{unknown_name('factor', name, factors)}, or any parameter")
            values[found[0]] = value
        return values

    def binned(self, count: int, bins: int, rng: np.random.Generator) -> Array:
        """(count, columns) values whose draws lie in the middles of equally likely bins."""
        sample = self._parameters.draw(_DRAWS, rng)
        values = np.tile(self._parameters.nominal, (count, 1))
        for columns in self._columns:
            ranks = ((rng.integers(bins, size=count) + 0.5) / bins * _DRAWS).astype(int)
            rows = np.argsort(sample[:, columns[0]])[ranks]
            values[:, columns] = sample[np.ix_(rows, columns)]
        return values

    def subset(self, draws: Ids) -> "Dynamics":
        """Some of these draws."""
        return Dynamics(self._parameters, [self._draws[draw] for draw in draws])


def column_labels(parameters: Parameters) -> list[str]:
    """A distinct label for each column: its name, with an index if it is part of a vector."""
    sizes, seen, labels = Counter(parameters.names), Counter[str](), []
    for name in parameters.names:
        labels.append(f"{name}[{seen[name]}]" if sizes[name] > 1 else name)
        seen[name] += 1
    return labels


def varied_dynamics(simulator: Simulator, timing: bool) -> Dynamics:
    """All that the regime varies of the dynamics, apart from the sizes of white noise.

    Without `timing`, delays, servo periods and the action's offset are left out too.
    """
    parameters = simulator.parameters
    left_out = _WHITE_NOISE + (() if timing else _TIMING_AND_BIAS)
    labels, sample = column_labels(parameters), parameters.draw(_DRAWS, np.random.default_rng(0))
    draws: dict[bytes, list[str]] = {}
    for column in parameters.varied:
        name, values = parameters.names[column], sample[:, column]
        if parameters.group(name) == "dynamics" and name not in left_out and np.ptp(values) > 0:
            # Columns that share a draw rise and fall together.
            order = np.unique(values, return_inverse=True)[1]
            draws.setdefault(order.tobytes(), []).append(labels[column])
    return Dynamics(parameters, list(draws.values()))


def effects(simulator: Simulator, dynamics: Dynamics, seed: int) -> Array:
    """How far each draw moves the true observation or the reward, as a share of their spread.

    Each is redrawn in turn, with starts, smooth random actions, noise and other draws unchanged.
    """
    rng = np.random.default_rng(Stream.SCREENING.of(seed))
    simulator = simulator.resized(_TRIALS)
    base, other = (simulator.parameters.draw(_TRIALS, rng) for _ in range(2))
    length = min(simulator.task.horizon, _LONGEST_TRIAL)
    actions = rng.standard_normal((length, _TRIALS, simulator.action_size))
    for step in range(1, length):
        fresh = (1 - _ACTION_MEMORY**2) ** 0.5 * actions[step]
        actions[step] = _ACTION_MEMORY * actions[step - 1] + fresh

    def motion(values: Array) -> tuple[Array, Array]:
        simulator.seed(Stream.SCREENING.of(seed))
        simulator.reset(values=values)
        steps = [simulator.step(np.tanh(action)) for action in actions]
        ended = np.cumsum([step.done for step in steps], axis=0)
        seen = np.array([np.column_stack([step.truth, step.reward]) for step in steps])
        return seen, ended == np.array([step.done for step in steps])

    reference, valid = motion(base)
    spread = reference[valid].std(axis=0).clip(_NEGLIGIBLE)
    sizes = []
    for draw in range(len(dynamics)):
        moved, also_valid = motion(dynamics.imposed(base, other, np.array([draw])))
        sizes.append((np.abs(moved - reference)[valid & also_valid] / spread).clip(max=1).mean())
    return np.array(sizes)


def influential_dynamics(simulator: Simulator, most: int, timing: bool, seed: int) -> Dynamics:
    """The `most` draws with the largest effect, leaving out those with none."""
    dynamics = varied_dynamics(simulator, timing)
    if not (most and dynamics):
        return dynamics.subset(np.empty(0, np.intp))
    sizes = effects(simulator, dynamics, seed)
    largest = np.argsort(-sizes, kind="stable")[:most]
    return dynamics.subset(largest[sizes[largest] > _NEGLIGIBLE])


def identifiable_dynamics(simulator: Simulator, most: int, timing: bool, seed: int) -> Dynamics:
    """`influential_dynamics`, or an error that says why there is nothing to identify."""
    dynamics = influential_dynamics(simulator, most, timing, seed)
    if dynamics:
        return dynamics
    varied = varied_dynamics(simulator, timing).labels
    cause = "varies no dynamics; random forces and noise cannot be identified"
    if varied:
        cause = f"varies only dynamics that have no effect on the task: {', '.join(varied)}"
    raise CrossgapError(
        f"this method identifies dynamics, but the regime {simulator.regime.name} {cause}. "
        "Use a regime such as dr, or the method adaptive"
    )
