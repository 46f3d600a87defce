"""Layer shapes against section 2 of the supplement. Push has 10 observations and 2 actions."""

import pytest
from toys import QUICK, Cart, started

import crossgap
from crossgap.learn.settings import resolve_settings
from crossgap.methods import dynamics
from crossgap.methods.registry import find_method

HIDDEN = (512, 512)


@pytest.fixture
def paper(monkeypatch):
    """A method's settings and the learner of each stage, with every varied parameter kept."""
    monkeypatch.setattr(dynamics, "effects", lambda _, varied, __: dynamics.np.ones(len(varied)))

    def learners(name, task="push", **overrides):
        method, simulator = find_method(name), started(task, "dr", physics="coarse")
        overrides["learner_threads"] = 1
        settings = resolve_settings(method.settings, "paper", overrides, simulator)
        found, weights = [], {}
        for stage in method.stages(simulator, settings, 0):
            found.append(stage.begin(weights)[1])
            weights = found[-1].policy().weights
        return settings, found

    return learners


def layers(weights):
    return [weights[f"w{index}"].shape for index in range(9) if f"w{index}" in weights]


def test_adaptive_is_figure_2(paper):
    _, (learner,) = paper("adaptive")
    actor, critic = learner._state.actor, learner._state.critics[1]
    for network, present in ((actor, 10), (critic, 12)):
        assert network["w_present"].shape == (present, 512)
        assert network["w_frame"].shape == (12, 512)
        assert network["w_gates"].shape == network["w_memory"].shape == (512, 4 * 512)
    assert layers(actor) == [(1024, 512), HIDDEN, (512, 2)]
    assert layers(critic) == [(1024, 512), (512, 1)]
    assert learner._shape[1:] == (3, 640 // 80, 80)


# Of the paper's 49, 55 and 20 parameters, those whose baseline is zero never vary.
@pytest.mark.parametrize(
    ("task", "observed", "size", "inputs"),
    [("reach", 6, 49 - 6, 150), ("push", 10, 55 - 6, 165), ("slide", 12, 20, 70)],
)
def test_uposi_is_figures_3_and_4(paper, task, observed, size, inputs):
    settings, (universal, estimator) = paper("uposi", task)
    actions = 3 if task == "reach" else 2
    assert layers(universal._state.actor) == [(observed + size, 512), *[HIDDEN] * 3, (512, actions)]
    critic = layers(universal._state.critics[0])
    assert critic == [(observed + size + actions, 512), *[HIDDEN] * 2, (512, 1)]
    assert layers(estimator._state[0]) == [(inputs, 512), (512, 256), (256, 128), (128, size)]
    text = {"estimator_dropout": 0.1, "estimator_updates": 10, "estimator_episodes": 32}
    assert settings.model_dump(include=set(text)) == text
    episodes = settings.steps * settings.estimator_share / crossgap.load_task(task).horizon
    assert (settings.informed_episodes, episodes) == (100, pytest.approx(30_000))


def test_epi_is_figures_5_to_7_and_table_2(paper):
    settings, (_, probing, acting) = paper("epi", vine_states=2, vine_sets=5)
    (models, _), probe = probing._state
    assert layers(models["embedder"]) == [(10 * 12, 512), HIDDEN, (512, 10)]
    assert layers(models["blind"]) == [(12, 512), *[HIDDEN] * 2, (512, 10)]
    assert layers(models["informed"]) == [(22, 512), *[HIDDEN] * 2, (512, 10)]
    assert layers(probe.actor) == [(10, 512), *[HIDDEN] * 3, (512, 2)]
    assert probe.actor["log_spread"].tolist() == [0, 0]
    assert layers(probe.critic) == [(10, 512), *[HIDDEN] * 2, (512, 1)]
    assert layers(acting._state.actor) == [(20, 512), *[HIDDEN] * 3, (512, 2)]
    assert layers(acting._state.critics[0]) == [(22, 512), *[HIDDEN] * 2, (512, 1)]
    table = {"ppo_rates": (1e-4, 2e-4), "ppo_clip": 0.2, "ppo_batch": 128, "probe_bonus": 5e4}
    table |= {"vine_epsilon": 0.2, "vine_bins": 5, "probe_sets": 20, "probe_windows": 3}
    assert settings.model_dump(include=set(table)) == table


class Longer(Cart):
    horizon = 32


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("adaptive", {"actor_memory": 8, "critic_memory": 8}),
        ("uposi", {"estimator_episodes": 4, "informed_episodes": 4}),
        (
            "epi",
            {
                "probe_sets": 2,
                "probe_batch": 2,
                "vine_states": 8,
                "vine_sets": 5,
                "probe_share": 0.4,
            },
        ),
    ],
)
def test_each_paper_preset_trains(tmp_path, method, settings):
    small = {"steps": 900, "batch_size": 32, "learner_threads": 1, "validation_episodes": 2}
    small |= {"actor_layers": (8, 8), "critic_layers": (8, 8), "validations": QUICK["validations"]}
    run = crossgap.train(
        Longer, regime="dr", method=method, preset="paper", settings=small | settings, out=tmp_path
    )
    assert run.metrics[-1].critic_loss > 0
    assert run.evidence(trials=2)
