import numpy as np
import pytest
from toys import Cart

from crossgap.evaluate.episodes import Episodes
from crossgap.evaluate.evaluation import run_trials
from crossgap.evaluate.metrics import outcomes
from crossgap.policy import Policy

COSTS = [9, 8, 7, 6, 5, 1, 2, 1, 1, 1]


def scored(costs, length=10, ending=None):
    cost = np.array(costs, float)[:, None]
    flags = [np.array([ending == name]) for name in ("fell", "finished", "broken")]
    episodes = Episodes(-cost, cost, cost < 3, np.array([length]), *flags, {})
    return [entry.item() for entry in outcomes(episodes, Cart())[:4]]


def test_the_last_half_second_decides():
    assert scored(COSTS) == [True, 2, 41, -41]
    assert scored([*COSTS[:5], 4, *COSTS[6:]]) == [False, 4, 44, -44]


@pytest.mark.parametrize("ending", ["fell", "broken"])
def test_a_failures_last_cost_lasts_to_the_horizon(ending):
    assert scored(COSTS, 2, ending) == [False, 8, 9 + 9 * 8, -17]
    assert scored([1] * 10, 10, ending)[0] is False


def test_a_finished_episode_is_judged_at_its_end():
    assert scored(COSTS, 6, "finished") == [True, 1, 36, -36]


class PushLeft(Policy):
    def __call__(self, state, inputs):
        position, speed = inputs["observation"].T
        return state, np.where(position > -0.7, np.clip(-5 * position - 3 * speed, -1, 1), 0)[
            :, None
        ]


def test_goals_are_scored_apart_and_averaged():
    evaluation = run_trials(Cart(), PushLeft({}), "nr", trials=3).evaluation()
    left, right = evaluation.goals["left"], evaluation.goals["right"]
    assert (left.success_rate, right.success_rate, evaluation.success_rate) == (0, 1, 0.5)
    assert (left.final_cost, left.cumulative_cost) == pytest.approx((0.8, 24))
    assert evaluation.cumulative_cost == pytest.approx((24 + right.cumulative_cost) / 2)


def test_trials_repeat_for_a_seed_and_differ_between_seeds():
    first, again, other = (
        run_trials(Cart(), PushLeft({}), "dr", 4, s).evaluation() for s in (1, 1, 2)
    )
    assert first == again
    assert first.cumulative_cost != other.cumulative_cost
    assert first.cumulative_cost_std > 0
