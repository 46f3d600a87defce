"""Training settings and their presets."""

import math
import os
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from crossgap.errors import lookup, validated
from crossgap.sim.simulator import Simulator

_LOWEST_PACE = 0.03
_VALIDATION_SHARE = 0.006  # of the budget, for each validation

Share = Annotated[float, Field(ge=0, le=1)]
Part = Annotated[float, Field(gt=0, lt=1)]
Amount = Annotated[float, Field(ge=0)]
Layers = Annotated[tuple[PositiveInt, ...], Field(min_length=1)]


class Settings(BaseModel):
    """Everything that shapes a training run. `docs/training.md` describes each setting."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    effort: ClassVar[float] = 1.0
    """The method's default budget, as a multiple of the conservative one."""

    steps: PositiveInt
    simulations: PositiveInt = 64
    round_steps: PositiveInt = 512
    random_steps: Annotated[int, Field(ge=0)] = 4096
    exploration: tuple[Amount, Amount] = (0.05, 0.7)
    exploration_memory: Annotated[float, Field(ge=0, lt=1)] = 0.85
    exploration_decay: Share = 1.0
    replay_size: PositiveInt = 1_000_000

    actor_layers: Layers = (64, 64)
    critic_layers: Layers = (64, 64)
    critic_normalises: bool = True
    critic_sees_truth: bool = True
    scaling: Literal["running", "batch-rewards", "none"] = "running"

    discount: Annotated[float, Field(ge=0, lt=1)]
    return_steps: PositiveInt = 3
    updates_per_step: PositiveFloat = 0.33
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 3e-3
    anneal: Share = 0.5
    target_rate: Share = 0.03
    policy_delay: PositiveInt = 2
    target_noise: Amount = 0.1
    target_noise_limit: Amount = 0.3
    actor_noise: Amount = 0.0
    saturation_penalty: Amount = 0.01

    validations: PositiveInt = 10
    validation_episodes: PositiveInt
    learner_threads: PositiveInt = 1

    @property
    def round_length(self) -> int:
        """Control steps that each simulation takes in a round."""
        return max(round(self.round_steps / self.simulations), 1)

    def pace_at(self, progress: float) -> float:
        """The share of the learning rate after a share `progress` of the budget: 1, then less."""
        left = max(1 - progress, 0)  # the last round may go past the budget
        return max(left / self.anneal, _LOWEST_PACE) if left < self.anneal else 1.0

    def for_stage(self, share: float, **changes: Any) -> Self:
        """The settings of a stage that gets a share of the budget and of the validations."""
        steps, validations = max(round(share * self.steps), 1), math.ceil(share * self.validations)
        return self.model_copy(update={"steps": steps, "validations": validations} | changes)

    @classmethod
    def default_preset(cls, simulator: Simulator, steps: int | None) -> dict[str, Any]:
        """The defaults that follow from the task, the regime and any chosen budget."""
        task = simulator.task
        groups = {simulator.parameters.group(pattern) for pattern in simulator.regime.parameters}
        effort = 3 if "dynamics" in groups else 1.5 if "sensing" in groups else 1
        steps = steps or round(cls.effort * effort * task.training_steps)
        return {
            "steps": steps,
            "discount": round(min(max(1 - 3 / task.horizon, 0.9), 0.99), 4),
            "validation_episodes": min(
                max(round(_VALIDATION_SHARE * steps / task.horizon), 16), 200
            ),
        }

    @classmethod
    def paper_preset(cls, simulator: Simulator, steps: int | None) -> dict[str, Any]:
        """The supplement's values."""
        horizon = simulator.task.horizon
        steps = steps or simulator.task.paper_episodes * horizon
        return {
            "steps": steps,
            "simulations": 4,
            "round_steps": 12,
            "random_steps": 0,
            "updates_per_step": 1.0,
            "batch_size": 640,
            "replay_size": 1_000_000,
            "actor_layers": (512,) * 4,
            "critic_layers": (512,) * 3,
            "critic_normalises": False,
            "critic_sees_truth": False,
            "scaling": "batch-rewards",
            "discount": 0.9,
            "return_steps": 1,
            "learning_rate": 3e-4,
            "anneal": 0.0,
            "target_rate": 0.01,
            "policy_delay": 3,
            "target_noise": 0.5,
            "target_noise_limit": 1.0,
            "saturation_penalty": 0.0,
            "exploration": (0.3, 0.3),
            "exploration_memory": 0.0,
            "exploration_decay": 0.9999,
            "validations": max(steps // (100 * horizon), 1),
            "validation_episodes": 25,
            "learner_threads": os.cpu_count() or 1,
        }


Kind = TypeVar("Kind", bound=Settings)


def resolve_settings(
    kind: type[Kind], preset: str, overrides: Mapping[str, Any], simulator: Simulator
) -> Kind:
    """A preset's settings for the simulator's task and regime, with `overrides` on top."""
    presets = {"default": kind.default_preset, "paper": kind.paper_preset}
    values_for = lookup("preset", preset, presets)
    draft = validated(kind, values_for(simulator, None) | dict(overrides), "settings")
    return kind(**values_for(simulator, draft.steps) | dict(overrides))
