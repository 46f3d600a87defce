import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossgap import CrossgapError
from crossgap.learn.moments import Moments
from crossgap.learn.replay import Replay, Transitions
from crossgap.learn.rewards import batch_standardised, centred_rewards
from crossgap.learn.sequences import SequenceReplay
from crossgap.learn.settings import Settings
from crossgap.learn.steps import Experience, Sizes

GAMMA = 0.5


def replay(**settings):
    defaults = {"steps": 1000, "discount": GAMMA, "validation_episodes": 1}
    return Replay(1, 1, 1, Settings(**defaults | settings))


def experience(events, start=0):
    """One simulation. Step t sees t, leads to t + 0.5 and earns t + 1."""
    time = start + np.arange(len(events), dtype=float)[:, None]

    def among(letters):
        return np.array([[event in letters] for event in events])

    seen = time[..., None]
    flags = among("f"), among("fe"), among("fetb"), among("b")
    return Experience(seen, -seen, seen, time + 1, seen + 0.5, -seen - 0.5, *flags)


def stored(buffer):
    return buffer.split(buffer.snapshot()["rows"])


@given(st.text("....fetb", min_size=8, max_size=30), st.integers(1, 4), st.integers(1, 7))
def test_returns_stop_at_episode_ends(events, span, chunk):
    """Pitfalls 12 and 14. Events: fall, other end, time limit, blow-up."""
    buffer = replay(return_steps=span)
    for start in range(0, len(events), chunk):
        buffer.add(experience(events[start : start + chunk], start))
    expected = []
    for first in range(len(events) - span + 1):
        steps = []
        for step in range(first, first + span):
            if events[step] != "b":
                steps.append(step)
            if events[step] != ".":
                break
        if steps:
            ending, decay = events[steps[-1]], GAMMA ** len(steps)
            reward = sum(GAMMA**k * (step + 1) for k, step in enumerate(steps))
            weights = decay * (ending in ".t"), decay * (ending == "f")
            expected.append([first, reward, *weights, steps[-1] + 0.5])
    data = stored(buffer)
    columns = data.observation, data.reward, data.discount, data.fall, data.next_observation
    assert np.hstack(columns).tolist() == expected
    np.testing.assert_array_equal(data.next_truth, -data.next_observation)


def test_the_ring_keeps_the_newest():
    buffer = replay(return_steps=1, replay_size=5)
    buffer.add(experience("." * 3))
    buffer.add(experience("." * 9, 3))
    assert sorted(stored(buffer).observation[:, 0]) == [7, 8, 9, 10, 11]


def test_a_buffer_that_cannot_fit_is_refused():
    with pytest.raises(CrossgapError, match=r"would need 32,000\.0 GB"):
        replay(steps=10**12, replay_size=10**12)


@given(st.lists(st.integers(0, 20), min_size=1, max_size=6))
def test_running_moments_match_numpy(sizes):
    rng = np.random.default_rng(0)
    chunks = [rng.normal(100, [1, 30], (size, 2)) for size in [2, *sizes]]
    moments = Moments(2)
    for chunk in chunks:
        moments.add(chunk)
    np.testing.assert_allclose(moments.mean, np.vstack(chunks).mean(axis=0))
    np.testing.assert_allclose(moments.variance, np.vstack(chunks).var(axis=0))


def scaled_value(reward, mean, caution, ending):
    """The learned value of one reward repeated for ever, or followed by an ending."""
    discount, fall = GAMMA * (ending is None), GAMMA * (ending == "fall")
    data = Transitions(*[None] * 3, *np.array([[reward], [discount], [fall]]), None, None)
    moments = {"mean": np.array([mean]), "scale": np.array([2.0])}
    return centred_rewards(data, moments, GAMMA, caution).item() / (1 - discount)


@given(st.floats(-5, 5), st.floats(-5, 5))
def test_scaled_values_are_one_affine_map_of_the_true_ones(reward, mean):
    for ending, true_value in ((None, reward / (1 - GAMMA)), ("end", reward), ("fall", reward)):
        expected = 5 * (true_value * (1 - GAMMA) - mean) / 2
        assert scaled_value(reward, mean, 0, ending) == pytest.approx(expected, abs=1e-9)


def test_falling_does_not_pay_where_rewards_are_costs():
    assert scaled_value(-1, -1, 0, "fall") > scaled_value(-1, -1, 0, None)
    assert scaled_value(-1, -1, 1, "fall") < scaled_value(-1, -1, 1, None)
    assert scaled_value(5, 5, 1, "fall") == scaled_value(5, 5, 0, "fall")


def test_the_papers_z_scores_are_within_each_batch():
    rewards = np.array([[[1.0], [3.0]], [[10.0], [50.0]]])
    np.testing.assert_allclose(batch_standardised(rewards)[..., 0], [[-1, 1], [-1, 1]], atol=1e-5)


@given(st.text("......fetb", min_size=30, max_size=60), st.integers(1, 3), st.integers(1, 7))
def test_stretches_follow_one_simulation_from_the_start_of_an_episode(events, span, chunk):
    chosen = {"steps": 1000, "discount": GAMMA, "validation_episodes": 1, "return_steps": span}
    settings = Settings(**chosen, simulations=2, replay_size=40)
    buffer = SequenceReplay(Sizes(1, 1, 1), settings, horizon=6, window=3)
    scripts = events, "..t" * 20
    for start in range(0, len(events), chunk):
        stop = min(start + chunk, len(events))
        both = [experience(script[start:stop], start + 100 * i) for i, script in enumerate(scripts)]
        buffer.add(Experience(*(np.concatenate(pair, axis=1) for pair in zip(*both, strict=True))))
    rows, stretches, offsets = buffer.sample(30, (20,), np.random.default_rng(0))
    for stretch, offset in zip(stretches, offsets, strict=True):
        time, previous, age = buffer.split(rows[stretch, : offset + 2 + span]).observation.T
        script, steps = scripts[int(time[0] >= 100)], (time % 100).astype(int).tolist()
        assert steps == [t for t in range(steps[0], steps[-1] + 1) if script[t] != "b"]
        first = np.array([t == 0 or script[t - 1] != "." for t in steps])
        assert first[0] and (first == (age == 0)).all()
        np.testing.assert_array_equal(previous, np.where(first, 0, time - 1))
