import jax
import jax.numpy as jnp
import numpy as np
import pytest
from toys import started

from crossgap.learn.networks import mlp, mlp_weights
from crossgap.learn.settings import Settings, resolve_settings
from crossgap.learn.td3 import TD3
from crossgap.learn.twin_critics import Batch
from crossgap.methods.registry import find_method

SETTINGS = Settings(steps=1, discount=0.5, validation_episodes=1, saturation_penalty=0)


def test_the_target_takes_the_lower_critic_at_a_clipped_action():
    td3 = TD3(lambda w, x: w * x, lambda w, x, a: w * a, SETTINGS)
    state = td3.initial_state(jnp.array(1.0), (jnp.array(2.0), jnp.array(3.0)))
    inputs = jnp.array([[0.0], [20.0], [-20.0], [0.0]])
    noise, discount = jnp.array([[100.0], [1], [1], [1]]), jnp.array([[0.5], [0.5], [0.5], [0]])
    batch = Batch(None, None, None, jnp.ones((4, 1)), discount, inputs, (inputs, inputs), noise)
    expected = [1 + 0.5 * 2 * 0.3, 1 + 0.5 * 2 * 1, 1 + 0.5 * 3 * -0.9, 1]
    np.testing.assert_allclose(td3.target(state, batch)[:, 0], expected, rtol=1e-6)


def test_it_finds_the_closed_form_of_a_one_state_problem():
    """With r = 1 − (a − 0.4)² and γ = 0.5, the best action is 0.4 and its value is 2."""
    rng = np.random.default_rng(0)

    def critic(weights, inputs, action):
        return mlp(weights, action)

    td3 = TD3(mlp, critic, SETTINGS.model_copy(update={"target_noise": 0}))
    critics = tuple(mlp_weights([1, 64, 64, 1], rng) for _ in range(2))
    action = rng.uniform(-1, 1, (1500, 2, 32, 1)).astype(np.float32)
    one = np.ones_like(action)
    batches = Batch(one, (one, one), action, 1 - (action - 0.4) ** 2, one / 2, one, (one, one), one)
    state, _ = jax.jit(td3.update)(
        td3.initial_state(mlp_weights([1, 1], rng), critics), batches, 0.6
    )
    best = jnp.tanh(mlp(state.target_actor, jnp.ones((1, 1))))
    assert best.item() == pytest.approx(0.4, abs=0.08)
    assert critic(state.target_critics[0], None, best).item() == pytest.approx(2, abs=0.03)


def test_the_policy_is_one_function_for_numpy_and_jax(cart_run):
    observation = np.random.default_rng(0).normal(0, 2, (20, 2)).astype(np.float32)
    policy = cart_run.policy
    traced = jax.jit(lambda x: policy({}, {"observation": x})[1])(observation)
    np.testing.assert_allclose(traced, policy({}, {"observation": observation})[1], atol=1e-5)


def test_the_paper_preset_is_table_1():
    simulator = started("push")
    settings = resolve_settings(Settings, "paper", {}, simulator)
    table = {
        "exploration": (0.3, 0.3),
        "exploration_decay": 0.9999,
        "target_noise": 0.5,
        "policy_delay": 3,
        "learning_rate": 3e-4,
        "replay_size": 10**6,
        "batch_size": 640,
        "discount": 0.9,
        "target_rate": 0.01,
        "updates_per_step": 1,
        "steps": 36_000 * 80,
    }
    assert settings.model_dump(include=set(table)) == table
    one_thread = settings.model_copy(update={"learner_threads": 1})
    (stage,) = find_method("conservative").stages(simulator, one_thread, 0)
    state = stage.begin({})[1]._state

    def layers(weights):
        return [weights[f"w{index}"].shape for index in range(len(weights) // 2)]

    assert layers(state.actor) == [(10, 512), *[(512, 512)] * 3, (512, 2)]
    assert layers(state.critics[1]) == [(12, 512), *[(512, 512)] * 2, (512, 1)]
