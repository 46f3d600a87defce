"""The adaptive method's policy."""

import numpy as np

from crossgap.arrays import Array
from crossgap.learn.networks import joined, standardise, tanh
from crossgap.methods.adaptive.networks import drive, memory_size, remembered, two_branch
from crossgap.policy import ACTION, Arrays, Policy


class AdaptivePolicy(Policy):
    """Its state is the LSTM's `memory` and the previous action, both zero at first."""

    def initial_state(self, count: int) -> Arrays:
        actions = len(self.weights["w_frame"]) - len(self.weights["w_present"])
        sizes = {"memory": memory_size(self.weights), ACTION: actions}
        return {name: np.zeros((count, size), np.float32) for name, size in sizes.items()}

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        weights = self.weights
        present = standardise(inputs["observation"], weights)
        driven = drive(weights, joined(present, state[ACTION]))
        memory = remembered(weights, state["memory"], driven)
        action = tanh(two_branch(weights, present, memory))
        return {"memory": memory, ACTION: action}, action
