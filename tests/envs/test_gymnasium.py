import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from toys import Cart

from crossgap.envs.vector import TaskVectorEnv


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["Reach", "Push", "Slide"])
@pytest.mark.parametrize("regime", ["nr", "dr"])
def test_check_env(name, regime):
    check_env(gymnasium.make(f"crossgap/{name}-v0", regime=regime).unwrapped)


def test_make_vec_is_native():
    envs = gymnasium.make_vec("crossgap/Push-v0", 5, physics="coarse")
    assert isinstance(envs, TaskVectorEnv)
    assert envs.reset(seed=0)[0] in envs.observation_space
    assert envs.step(envs.action_space.sample())[0].shape == (5, 10)


class SameStart(Cart):
    horizon = 4

    def reset(self, scene, ids, rng):
        scene.qpos[ids] = 0.5

    def score(self, scene, command):
        return super().score(scene, command)._replace(fell=scene.qvel[:, 0] > 0.3)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_autoreset_matches_gymnasiums_own(mode):
    native = gymnasium.make_vec("crossgap/Task-v0", 2, task=SameStart, autoreset_mode=mode)
    wrapped = gymnasium.make_vec(
        "crossgap/Task-v0", 2, "sync", {"autoreset_mode": mode}, task=SameStart
    )
    np.testing.assert_array_equal(native.reset(seed=0)[0], wrapped.reset(seed=0)[0])
    ends = 0
    for _ in range(12):
        (*ours, info), (*theirs, expected) = (envs.step([[1], [-1]]) for envs in (native, wrapped))
        np.testing.assert_equal(ours, theirs)
        np.testing.assert_equal(
            list(info.get("final_obs", [])), list(expected.get("final_obs", []))
        )
        ends += np.array(ours[2:]).sum(axis=1)
    assert (ends > 1).all()


def test_randomisation_keeps_working_with_rendering_on():
    """Pitfall 6."""
    shown, hidden = (
        gymnasium.make("crossgap/Push-v0", regime="dr", render_mode=mode)
        for mode in ("rgb_array", None)
    )
    pictures = []
    for seed in range(3):
        for env in (shown, hidden):
            env.reset(seed=seed)
        pictures.append(shown.render())
        np.testing.assert_array_equal(*(env.step(np.ones(2))[0] for env in (shown, hidden)))
    assert pictures[0].shape == (360, 480, 3)
    assert (pictures[0] != pictures[1]).any()
