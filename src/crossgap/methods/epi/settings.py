"""EPI's settings."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from crossgap.learn.settings import Amount, Layers, Part, Settings, Share
from crossgap.sim.simulator import Simulator

_TASK_EPISODES = 36_000
_PROBING_STEPS = 1000 * 40 * 30  # iterations × rollouts × steps


class EpiSettings(Settings):
    """`docs/methods.md` describes each setting."""

    effort = 1.25

    dynamics: PositiveInt = 3
    identifies_timing: bool = True
    start_share: Part = 0.12
    start_regime: Literal["own", "nr"] = "own"
    probe_share: Part = 0.08

    vine_states: PositiveInt = 64
    vine_sets: Annotated[int, Field(ge=5)] = 200
    vine_epsilon: Share = 0.2
    vine_bins: Annotated[int, Field(ge=2)] = 5

    embedding_size: PositiveInt = 3
    embedder_span: PositiveInt = 3
    embedder_layers: Layers = (32, 32)
    predictor_layers: Layers = (64, 64)
    predictor_batch: PositiveInt = 16
    predictor_rate: PositiveFloat = 3e-3
    separation: Amount = 0.01

    probe_steps: PositiveInt
    probe_sets: PositiveInt
    probe_windows: PositiveInt = 1
    probe_repeats: PositiveInt = 2
    probe_replay: PositiveInt = 1024
    probe_batch: PositiveInt = 32
    probe_updates: PositiveInt = 48
    probe_bonus: Amount = 2.0
    probe_inherits: bool = True
    probe_spread: PositiveFloat = 0.3

    ppo_steps: PositiveInt = 10
    ppo_batch: PositiveInt = 128
    ppo_rates: tuple[PositiveFloat, PositiveFloat] = (5e-4, 3e-3)
    ppo_clip: PositiveFloat = 0.2
    ppo_discount: Share = 0.9

    @model_validator(mode="after")
    def _leaves_a_task_stage(self) -> Self:
        if self.start_share + self.probe_share >= 1:
            raise ValueError("start_share and probe_share must add up to less than 1")
        return self

    @classmethod
    def default_preset(cls, simulator: Simulator, steps: int | None) -> dict[str, Any]:
        probe_steps = min(10, max(simulator.task.horizon // 2, 1))
        values = super().default_preset(simulator, steps)
        sets = min(max(values["steps"] // 20_000, 2), 32)  # which makes about 40 rounds
        return values | {"probe_steps": probe_steps, "probe_sets": sets}

    @classmethod
    def paper_preset(cls, simulator: Simulator, steps: int | None) -> dict[str, Any]:
        task = simulator.task
        start = task.paper_episodes * task.horizon
        total = start + _PROBING_STEPS + _TASK_EPISODES * task.horizon
        return super().paper_preset(simulator, steps or total) | {
            "dynamics": 1000,
            "identifies_timing": False,
            "start_share": start / total,
            "start_regime": "nr",
            "probe_share": _PROBING_STEPS / total,
            "vine_states": 500,
            "vine_sets": 100,
            "embedding_size": 10,
            "embedder_span": 10,
            "embedder_layers": (512,) * 2,
            "predictor_layers": (512,) * 3,
            "predictor_batch": 500,
            "predictor_rate": 1e-4,
            "probe_steps": 10,
            "probe_sets": 20,
            "probe_windows": 3,
            "probe_repeats": 1,
            "probe_replay": 20,
            "probe_batch": 20,
            "probe_updates": 10,
            "probe_bonus": 5e4,
            "probe_inherits": False,
            "probe_spread": 1.0,
            "ppo_steps": 100,
            "ppo_rates": (1e-4, 2e-4),
        }
