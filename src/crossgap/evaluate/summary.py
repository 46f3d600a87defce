"""The paper's figures for a set of trials."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from crossgap.evaluate.metrics import Outcomes


class Summary(BaseModel):
    """Means over trials. Each `_std` is the standard deviation between trials."""

    success_rate: float
    final_cost: float
    final_cost_std: float
    cumulative_cost: float
    cumulative_cost_std: float
    fall_rate: float
    blow_up_rate: float

    def cells(self) -> list[str]:
        """Final cost, cumulative cost, success, falls and blow-ups, as text."""
        return [
            f"{self.final_cost:.4f} ± {self.final_cost_std:.4f}",
            f"{self.cumulative_cost:.3f} ± {self.cumulative_cost_std:.3f}",
            *(f"{rate:.3f}" for rate in (self.success_rate, self.fall_rate, self.blow_up_rate)),
        ]


def mean_summary(summaries: Sequence[Summary]) -> Summary:
    """The mean of each figure."""
    keys = Summary.model_fields
    return Summary(**{key: float(np.mean([getattr(s, key) for s in summaries])) for key in keys})


def summarise(scores: Outcomes) -> Summary:
    """The figures of some episodes."""
    return Summary(
        success_rate=scores.success.mean(),
        final_cost=scores.final_cost.mean(),
        final_cost_std=scores.final_cost.std(),
        cumulative_cost=scores.cumulative_cost.mean(),
        cumulative_cost_std=scores.cumulative_cost.std(),
        fall_rate=scores.fell.mean(),
        blow_up_rate=scores.broken.mean(),
    )
