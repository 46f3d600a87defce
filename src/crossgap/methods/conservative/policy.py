"""The conservative method's policy."""

from crossgap.arrays import Array
from crossgap.learn.networks import mlp, standardise, tanh
from crossgap.policy import Arrays, Policy


def act(weights: Arrays, inputs: Array) -> Array:
    """tanh(MLP(standardised inputs))."""
    return tanh(mlp(weights, standardise(inputs, weights)))


class ConservativePolicy(Policy):
    """Acts on the observation alone."""

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        return state, act(self.weights, inputs["observation"])
