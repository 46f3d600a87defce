import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from crossgap.evaluate.evaluation import Evaluation
from crossgap.evaluate.summary import Summary
from crossgap.study.ranking import CellResult, rank, t_interval


def cells(regime, *successes):
    """A cell for each seed, with a world on either side of its success."""

    def judged(success):
        figures = dict.fromkeys(Summary.model_fields, 0) | {"success_rate": success}
        return Evaluation(**figures, regime="", trials=1, seed=0, goals={})

    names = {"task": "task", "regime": regime, "method": "m", "run": "", "own": judged(1)}
    return [
        CellResult(**names, seed=seed, worlds={"a": judged(x + 0.1), "b": judged(x - 0.1)})
        for seed, x in enumerate(successes)
    ]


@given(st.lists(st.integers(0, 100), min_size=2, max_size=9, unique=True))
def test_intervals_match_scipy(values):
    assert t_interval(values) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


def test_a_clear_lead_wins():
    ranking = rank("", cells("low", 0.2, 0.3, 0.25) + cells("high", 0.8, 0.85, 0.9))
    best = ranking.entries[0]
    assert ranking.winner == "m under high" and best.worst_world == "b"
    assert (best.success, best.worst_success, best.drop) == pytest.approx((0.85, 0.75, 0.15))


@pytest.mark.parametrize(
    ("results", "reason"),
    [
        (cells("low", 0.2, 0.5, 0.8) + cells("high", 0.8, 0.85, 0.9), "overlaps with m under low"),
        (cells("low", 0.2, 0.2) + cells("high", 0.9, 0.9), "at least 3 seeds"),
        (cells("low", 0.9, 0.9, 0.9) + cells("high", 0.9, 0.9, 0.9), "overlaps"),
    ],
)
def test_otherwise_there_is_no_winner(results, reason):
    ranking = rank("", results)
    assert ranking.winner is None and reason in ranking.verdict
