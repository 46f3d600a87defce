"""TD3 on single steps."""

from collections.abc import Callable

from crossgap.learn.networks import mlp, mlp_weights
from crossgap.learn.off_policy import OffPolicyLearner
from crossgap.learn.replay import Replay
from crossgap.learn.settings import Settings
from crossgap.learn.steps import Sizes
from crossgap.learn.td3 import TD3
from crossgap.policy import Arrays, Policy


class MemorylessLearner(OffPolicyLearner):
    """The actor sees the observation. The critics may see what only a simulator knows.

    `package` makes a policy of the actor's weights and the scaling of its inputs.
    """

    def __init__(
        self, sizes: Sizes, settings: Settings, seed: int, package: Callable[[Arrays], Policy]
    ) -> None:
        super().__init__(settings, seed, sizes, (settings.batch_size,), sizes.action)
        self._replay, self._package = Replay(*sizes, settings), package
        actor_sizes = [sizes.observation, *settings.actor_layers, sizes.action]
        critic_sizes = [sizes.truth + sizes.action, *settings.critic_layers, 1]
        networks = actor_sizes, critic_sizes, critic_sizes
        self._require_memory(*networks)
        actor, first, second = (mlp_weights(layers, self._rng) for layers in networks)
        self._rule = TD3(mlp, self._critic, settings)
        self._state = self._rule.initial_state(actor, (first, second))

    def policy(self, exploring: bool = False) -> Policy:
        return self._package(self._actor_weights(exploring))
