"""The latent method's policies: with a fixed z, and with the z that encodes the true context."""

import numpy as np

from crossgap.arrays import Array
from crossgap.learn.gaussians import gaussian, squashed_draw
from crossgap.learn.networks import joined, mlp, standardise, tanh
from crossgap.methods.dynamics import Dynamics
from crossgap.policy import CONTEXT, Arrays, Policy
from crossgap.sim.simulator import Simulator
from crossgap.sim.snapshot import section


def actor_output(weights: Arrays, observation: Array, latent: Array) -> Array:
    """The mean and log spread of the action before its tanh; see `gaussian`."""
    return mlp(weights, joined(standardise(observation, weights), latent))


def encode(weights: Arrays, context: Array) -> tuple[Array, Array]:
    """The mean and log spread of q(z|c), for (..., factors) contexts scaled to ±1.

    A baseline has no encoder: its z is the context itself, or is empty.
    """
    if encoder := section(weights, "encoder"):
        return gaussian(mlp(encoder, joined(context)))
    latent = context[..., : weights["z"].shape[-1]]
    return latent, np.full(latent.shape, -np.inf)


class LatentPolicy(Policy):
    """Acts on the observation and the weight `z`: zero after training, or what adaptation found."""

    def with_latent(self, latent: Array) -> "LatentPolicy":
        """The same networks with another z: (size,), or (count, size) for one in each row."""
        return LatentPolicy({**self.weights, "z": np.asarray(latent, np.float32)})

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        observation, latent = inputs["observation"], self.weights["z"]
        xp = observation.__array_namespace__()
        latent = xp.broadcast_to(latent, (len(observation), latent.shape[-1]))
        return state, tanh(gaussian(actor_output(self.weights, observation, latent))[0])


class Encoded(Policy):
    """Acts on the mean z of the true context, which only a simulator knows."""

    reads = ("observation", "parameters")

    def __init__(self, weights: Arrays, dynamics: Dynamics) -> None:
        super().__init__(weights)
        self._dynamics = dynamics

    @classmethod
    def of(cls, policy: Policy, simulator: Simulator) -> Policy:
        """A trained policy, told the context in this simulator."""
        return cls(policy.weights, Dynamics.stored_in(policy.weights, simulator.parameters))

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        latent = encode(self.weights, self._dynamics(inputs["parameters"]))[0]
        return LatentPolicy({**self.weights, "z": latent})(state, inputs)


class Sampling(Policy):
    """Draws z ~ q(z|c) once an episode, and a ~ π(a|s, z) at each step."""

    reads = ("observation", "parameters", "noise")

    def __init__(self, weights: Arrays, dynamics: Dynamics, actions: int) -> None:
        super().__init__(weights)
        self._dynamics, self._actions = dynamics, actions
        self.noise_size = actions + len(weights["z"])

    def initial_state(self, count: int) -> Arrays:
        sizes = {CONTEXT: len(self._dynamics), "z": len(self.weights["z"])}
        sizes |= {"started": 1, "log_chance": 1}
        return {name: np.zeros((count, size)) for name, size in sizes.items()}

    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        context = self._dynamics(inputs["parameters"])
        action_noise, latent_noise = np.split(inputs["noise"], [self._actions], axis=1)
        mean, log_spread = encode(self.weights, context)
        latent = np.where(state["started"], state["z"], mean + np.exp(log_spread) * latent_noise)
        output = actor_output(self.weights, inputs["observation"], latent)
        action, log_chance = squashed_draw(output, action_noise)
        memory = {CONTEXT: context, "z": latent, "log_chance": log_chance}
        return memory | {"started": np.ones_like(log_chance)}, action
