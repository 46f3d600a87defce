"""UPOSI's policies: the universal actor, given estimates or the truth."""

import numpy as np

from crossgap.arrays import Array
from crossgap.learn.networks import Activation, joined, mlp, standardise, tanh
from crossgap.methods.conservative.policy import act
from crossgap.methods.dynamics import Dynamics
from crossgap.methods.history import AGE, HISTORY, differenced, empty_history, pushed
from crossgap.policy import ACTION, CONTEXT, Arrays, Policy
from crossgap.sim.snapshot import section

_LARGEST_LOG_WEIGHT = 5.0


def votes(estimator: Arrays, history: Array, size: int, activation: Activation = tanh) -> Array:
    """What (..., frames × size) histories say about `size` parameters.

    A pooling estimator gives weighted estimates, then their weights. Any other gives estimates.
    """
    output = mlp(estimator, standardise(history, estimator), activation)
    if output.shape[-1] == size:
        return output
    xp = output.__array_namespace__()
    weight = xp.exp(_LARGEST_LOG_WEIGHT * tanh(output[..., size:] / _LARGEST_LOG_WEIGHT))
    return joined(weight * output[..., :size], weight)


def estimate(tally: Array, size: int) -> Array:
    """Parameters within ±1: from the latest `votes`, or from their sum if the estimator pools."""
    pools = tally.shape[-1] > size
    return tanh(tally[..., :size] / (1 + tally[..., size:]) if pools else tally)


class UposiPolicy(Policy):
    """Estimates the dynamics from the last few frames, and acts on the estimate.

    A frame is the observation, the task's `internals` and the previous action.
    """

    def __init__(self, weights: Arrays) -> None:
        super().__init__(weights)
        self._estimator = section(weights, "estimator")
        self._size, self._votes, self._actions, internals, self._frame = weights["sizes"].tolist()
        self.reads = ("observation", "internals") if internals else ("observation",)

    def initial_state(self, count: int) -> Arrays:
        sizes = {"tally": self._votes, CONTEXT: self._size}
        own = {name: np.zeros((count, size), np.float32) for name, size in sizes.items()}
        return own | empty_history(count, len(self._estimator["w0"]), self._actions)

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        history = pushed(state, joined(*(inputs[name] for name in self.reads), state[ACTION]))
        tally = votes(self._estimator, differenced(history, self._frame), self._size)
        if self._votes > self._size:
            tally = tally + state["tally"]
        context = estimate(tally, self._size)
        action = act(self.weights, joined(inputs["observation"], context))
        memory = {"tally": tally, CONTEXT: context, HISTORY: history, AGE: state[AGE] + 1}
        return memory | {ACTION: action}, action


class Informed(Policy):
    """The universal actor given the true dynamics, which only a simulator knows.

    Args:
        weights: the actor's.
        dynamics: what it is told.
        listener: a policy whose state follows along, though it does not act.
    """

    def __init__(self, weights: Arrays, dynamics: Dynamics, listener: Policy | None = None) -> None:
        super().__init__({**weights, **dynamics.as_weights()})
        self._dynamics, self._listener = dynamics, listener
        self.reads = (*(listener or self).reads, "parameters")

    def initial_state(self, count: int) -> Arrays:
        if self._listener:
            return self._listener.initial_state(count)
        return {CONTEXT: np.zeros((count, len(self._dynamics)))}

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        context = self._dynamics(inputs["parameters"])
        action = act(self.weights, joined(inputs["observation"], context))
        if self._listener:
            return {**self._listener(state, inputs)[0], ACTION: action}, action
        return {CONTEXT: context}, action


class Doubting(Informed):
    """The universal actor, told the truth as late and as roughly as an estimator would tell it.

    Trained on the exact truth, it would act boldly on an episode's first estimates, which are
    guesses.

    Args:
        weights: the actor's.
        dynamics: what it is told.
        steps: over which the context grows from 0.
        spread: of an error that is drawn once an episode.
    """

    def __init__(self, weights: Arrays, dynamics: Dynamics, steps: int, spread: float) -> None:
        super().__init__(weights, dynamics)
        self._steps, self._spread = steps, spread
        self.reads, self.noise_size = (*self.reads, "noise"), len(dynamics)

    def initial_state(self, count: int) -> Arrays:
        sizes = {CONTEXT: self.noise_size, "error": self.noise_size, AGE: 1}
        return {name: np.zeros((count, size)) for name, size in sizes.items()}

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        error = np.where(state[AGE], state["error"], self._spread * inputs.get("noise", 0.0))
        share = np.minimum((state[AGE] + 1) / (self._steps + 1), 1) ** 2
        context = share * (self._dynamics(inputs["parameters"]) + error).clip(-1, 1)
        action = act(self.weights, joined(inputs["observation"], context))
        return {CONTEXT: context, "error": error, AGE: state[AGE] + 1}, action
