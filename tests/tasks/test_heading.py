import itertools

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import fixed, hold, started

from crossgap import CrossgapError
from crossgap.tasks.heading.ball import closest_approach


def test_the_observation_is_the_papers_25_numbers_and_hides_goal_and_bounce():
    simulator = started("heading")
    observation = hold(simulator, 0.1, 3)[-1].observation[0]
    data = simulator.scene.batch.get_data(0)
    mujoco.mj_forward(simulator.model, data)
    points = [data.body("pelvis").subtree_com, data.site("head").xpos, data.site("foot").xpos]
    expected = [*(point[::2] for point in points), data.qpos[3:8], data.qvel[3:8]]
    expected += [data.site("ball").xpos[::2], data.qvel[8:], [0.1] * 5]
    np.testing.assert_allclose(observation, np.concatenate(expected), atol=1e-12)
    other = started("heading", fixed({"task.goal_x": 9, "task.goal_z": 9, "task.restitution": 1}))
    np.testing.assert_array_equal(hold(other, 0.1, 3)[-1].observation[0], observation)


def test_training_draws_the_32_two_level_contexts():
    drawn = {tuple(row) for row in started("heading", "dr", 600).parameters["task.*"]}
    levels = [(0.6, 0.8), (1.5, 2.5), (0.8, 1.8), (2.1, 2.9), (1.2, 1.8)]
    assert drawn == set(itertools.product(*levels))


@pytest.mark.parametrize("restitution", [0.4, 0.55, 0.6, 0.7, 0.8, 0.85, 1.0])
def test_the_ball_bounces_off_the_head_as_set(restitution):
    """With no gravity, from distances that spread the impact over a timestep."""
    simulator = started("heading", fixed({"task.restitution": restitution, "world.gravity": 0}), 20)
    hold(simulator, 0, 1)
    scene, batch = simulator.scene, simulator.scene.batch
    scene.qpos[:, -2:] = scene.site_pos("head")[:, ::2]
    scene.qpos[:, -1] += np.linspace(0.25, 0.26, 20)
    scene.qvel[:, -2:] = 0, -5
    speeds, gaps = [], []
    for _ in range(120):
        batch.step(stage=mujoco.mjtStage.mjSTAGE_POS)
        gaps.append(np.linalg.norm(scene.site_pos("ball") - scene.site_pos("head"), axis=1))
    speeds, touching = np.diff(gaps, axis=0), np.array(gaps) < 0.23
    first, last = touching.argmax(axis=0), len(gaps) - 1 - touching[::-1].argmax(axis=0)
    measured = -speeds[last, range(20)] / speeds[first - 1, range(20)]
    np.testing.assert_allclose(measured, restitution, atol=0.03)


@given(st.integers(0, 999))
def test_the_closest_approach_matches_a_fine_search(seed):
    offset, velocity = np.random.default_rng(seed).uniform([[-3, -1], [0, -3]], [[0, 1], [7, 6]])
    time = np.linspace(0, 2, 20_001)[:, None]
    distance = np.linalg.norm(offset + velocity * time - [0, 4.905] * time**2, axis=1)
    miss, _ = closest_approach(offset[None], velocity[None], 0.0)
    assert miss[0] == pytest.approx(distance.min(), abs=0.02 * distance.min() + 1e-3)


def play(goal):
    """The ball's path, and the steps up to the episode's end."""
    simulator = started("heading", fixed({"task.goal_x": goal[0], "task.goal_z": goal[1]}))
    path, steps = [], []
    while not (steps and steps[-1].done[0]):
        steps += hold(simulator, 0, 1)
        path.append(simulator.scene.qpos[0, -2:].copy())
    return np.array(path), steps


def test_success_is_to_pass_within_20_cm_after_the_header():
    path, _ = play((5, 0))
    point, along = path[-4], path[-3] - path[-5]
    across = np.array([-along[1], along[0]]) / np.linalg.norm(along)
    for distance in (0, 0.19, 0.21):
        _, steps = play(point + distance * across)
        assert steps[-1].terminated[0]
        assert steps[-1].cost[0] == pytest.approx(distance, abs=0.005)
        assert [step.success[0] for step in steps[::-1]] == [distance < 0.2] + [False] * (
            len(steps) - 1
        )
    assert not play(path[8])[1][-1].success[0]  # the throw passes there, but no header does


def test_a_fall_ends_the_episode():
    simulator = started("heading")
    simulator.scene.qpos[0, 1:3] = -0.1, 0.5
    for _ in range(20):
        (step,) = hold(simulator, 0, 1)
        assert step.fell[0] == (simulator.scene.site_pos("head")[0, 2] < 0.7 * 1.58)
    assert step.fell[0] and step.terminated[0]


def test_an_impossible_bounce_is_refused():
    with pytest.raises(CrossgapError, match=r"restitution must be from 0\.15 to 1, not 1\.2"):
        started("heading", fixed({"task.restitution": 1.2}))
