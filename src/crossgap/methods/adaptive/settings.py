"""The adaptive method's settings."""

from typing import Any

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from crossgap.learn.settings import Settings, Share
from crossgap.sim.simulator import Simulator


class AdaptiveSettings(Settings):
    """`docs/methods.md` describes each setting."""

    actor_memory: PositiveInt = 32
    critic_memory: NonNegativeInt = 0
    window: PositiveInt = 8
    dynamics: NonNegativeInt = 2

    # A window's steps are alike, so batches are larger and the rate falls for longer.
    batch_size: PositiveInt = 256
    updates_per_step: PositiveFloat = 0.18
    anneal: Share = 0.75

    @classmethod
    def paper_preset(cls, simulator: Simulator, steps: int | None) -> dict[str, Any]:
        return super().paper_preset(simulator, steps) | {
            "actor_layers": (512,) * 3,
            "critic_layers": (512,) * 2,
            "actor_memory": 512,
            "critic_memory": 512,
            "window": simulator.task.horizon,
            "dynamics": 0,
            "scaling": "none",
            "actor_noise": 0.5,
        }
