"""The conservative method's policy."""

from crossgap.arrays import Array
from crossgap.learn.networks import mlp, standardise
from crossgap.policy import Arrays, Policy


class ConservativePolicy(Policy):
    """tanh(MLP(standardised observation))."""

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        raw = mlp(self.weights, standardise(inputs["observation"], self.weights))
        return state, raw.__array_namespace__().tanh(raw)
