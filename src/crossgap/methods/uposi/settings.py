"""UPOSI's settings."""

from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from crossgap.learn.settings import Amount, Layers, Part, Settings
from crossgap.sim.simulator import Simulator

_UNIVERSAL_EPISODES, _ESTIMATOR_EPISODES = 36_000, 30_000


class UposiSettings(Settings):
    """`docs/methods.md` describes each setting."""

    effort = 1.25

    dynamics: PositiveInt = 3
    identifies_timing: bool = True
    history: PositiveInt = 5
    doubt_steps: NonNegativeInt = 10
    doubt_spread: Amount = 0.2
    estimator_share: Part = 0.2
    estimator_layers: Layers = (64, 64)
    estimator_pools: bool = True
    estimator_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    estimator_rate: PositiveFloat = 3e-3
    estimator_episodes: PositiveInt
    estimator_batch: PositiveInt = 16
    estimator_updates: PositiveInt = 64
    estimator_replay: PositiveInt = 1024
    informed_episodes: PositiveInt

    @classmethod
    def default_preset(cls, simulator: Simulator, steps: int | None) -> dict[str, Any]:
        values = super().default_preset(simulator, steps)
        episodes = min(max(values["steps"] // (150 * simulator.task.horizon), 4), 64)
        return values | {"estimator_episodes": episodes, "informed_episodes": 4 * episodes}

    @classmethod
    def paper_preset(cls, simulator: Simulator, steps: int | None) -> dict[str, Any]:
        episodes = _UNIVERSAL_EPISODES + _ESTIMATOR_EPISODES
        return super().paper_preset(simulator, steps or episodes * simulator.task.horizon) | {
            "dynamics": 1000,
            "identifies_timing": False,
            "doubt_steps": 0,
            "doubt_spread": 0.0,
            "estimator_share": _ESTIMATOR_EPISODES / episodes,
            "estimator_layers": (512, 256, 128),
            "estimator_pools": False,
            "estimator_dropout": 0.1,
            "estimator_rate": 1e-3,
            "estimator_episodes": 32,
            "estimator_batch": 32,
            "estimator_updates": 10,
            "estimator_replay": 32,
            "informed_episodes": 100,
        }
