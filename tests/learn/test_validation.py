import numpy as np
from toys import QUICK, Cart, started

import crossgap
from crossgap.evaluate.metrics import Outcomes
from crossgap.learn.validation import Validation


def selections(*checkpoints):
    validation, chosen = Validation(started(Cart), 100, 0), []
    for successes, reward in checkpoints:
        scores = Outcomes(np.arange(100) < successes, None, None, np.full(100, reward), None, None)
        chosen.append(validation.selects(scores))
    return chosen


def test_a_later_checkpoint_wins_unless_clearly_worse_than_the_best():
    assert selections((50, 0), (90, 0), (88, 0), (84, 0), (89, 0)) == [
        True,
        True,
        True,
        False,
        True,
    ]


def test_return_decides_until_anything_succeeds():
    assert selections((0, -5), (0, -3), (0, -4), (1, -9)) == [True, True, False, True]


class NoPeeking(Cart):
    def reset_to_goal(self, scene, ids, rng, goal):
        raise AssertionError("training used an evaluation goal")


def test_training_never_sees_the_evaluation_goals(tmp_path):
    assert len(crossgap.train(NoPeeking, out=tmp_path, settings=QUICK).metrics) == 3
