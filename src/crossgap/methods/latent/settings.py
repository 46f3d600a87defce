"""The latent method's settings."""

from typing import Any, Literal

from pydantic import PositiveFloat, PositiveInt

from crossgap.errors import CrossgapError
from crossgap.learn.settings import Amount, Layers, Settings, Share
from crossgap.sim.simulator import Simulator


class LatentSettings(Settings):
    """`docs/latent.md` describes each setting."""

    candidates: PositiveInt = 1
    conditioning: Literal["latent", "context", "none"] = "latent"
    dynamics: PositiveInt = 6
    latent_size: PositiveInt = 3
    encoder_layers: Layers = (32,)
    kl_weight: Amount = 1e-3
    temperature: PositiveFloat = 0.02

    exploration: tuple[Amount, Amount] = (0.0, 0.3)
    actor_layers: Layers = (96, 96)
    critic_layers: Layers = (128, 128)
    batch_size: PositiveInt = 192
    updates_per_step: PositiveFloat = 0.15
    anneal: Share = 0.7

    @classmethod
    def paper_preset(cls, simulator: Simulator, steps: int | None) -> dict[str, Any]:
        raise CrossgapError("latent has no paper preset: its paper's settings are not available")
