import json
import shutil
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from toys import QUICK, Cart, HiddenGoal, started

import crossgap
from crossgap import Adaptation, CrossgapError, Run, adapt
from crossgap.evaluate.rollout import roll_out
from crossgap.learn.gaussians import divergence, gaussian, squashed_draw
from crossgap.learn.networks import mlp_weights
from crossgap.learn.sac import SAC
from crossgap.learn.settings import Settings
from crossgap.learn.twin_critics import Batch
from crossgap.methods.latent.search import lasting_return
from crossgap.sim.snapshot import prefixed

SETTINGS = {"steps": 30_000, "actor_layers": (32, 32), "critic_layers": (64, 64)}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("latent") / "run"
    return crossgap.train(HiddenGoal, method="latent", out=folder, settings=SETTINGS)


@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-2, 2))
def test_densities_match_scipy(mean, raw_spread, noise):
    output = np.array([mean, raw_spread])
    log_spread = gaussian(output)[1]
    spread = np.exp(log_spread[0])
    action, log_chance = squashed_draw(output, np.array([noise]))
    raw = mean + spread * noise
    assert action == pytest.approx(np.tanh(raw))
    assert np.exp(log_chance) == pytest.approx(
        stats.norm.pdf(raw, mean, spread) * np.cosh(raw) ** 2
    )
    q, x = stats.norm(mean, spread), mean + spread * np.linspace(-9, 9, 999)
    expected = integrate.trapezoid(q.pdf(x) * (q.logpdf(x) - stats.norm.logpdf(x)), x)
    assert divergence(output[:1], log_spread) == pytest.approx(expected, abs=1e-6)


def test_the_encoder_learns_through_the_policy_and_never_through_the_critic():
    rng, one = np.random.default_rng(0), jnp.ones((4, 1))
    actor = mlp_weights([2, 2], rng) | prefixed(mlp_weights([1, 2], rng), "encoder")
    actor["log_temperature"] = np.array([-50.0], "f")
    batch = Batch((one, one), (one, one), one, one, one, (one, one), (one, one), jnp.zeros((4, 3)))

    def gradient(critic, kl_weight=0.0):
        sac = SAC(critic, Settings(steps=1, discount=0.5, validation_episodes=1), kl_weight)
        return jax.grad(sac.actor_loss)(actor, (0, 0), batch, 1.0)["encoder.b0"][0]

    assert gradient(lambda _, inputs, action: inputs[:, -1:]) == pytest.approx(0, abs=1e-12)
    assert gradient(lambda _, inputs, action: action) == pytest.approx(-actor["w0"][1, 0], rel=1e-3)
    mean = actor["encoder.w0"][0, 0] + actor["encoder.b0"][0]
    assert gradient(lambda _, inputs, action: 0 * action, 2.0) == pytest.approx(2 * mean, rel=1e-3)


def test_the_encoded_context_solves_it_and_is_declared(run):
    evaluation = run.evaluate()
    assert evaluation.success_rate > 0.95
    assert evaluation.told_dynamics and "true context" in evaluation.caption()
    assert run.policy.reads == ("observation",) and not run.policy.weights["z"].any()


@pytest.mark.parametrize(("conditioning", "solves"), [("none", False), ("context", True)])
def test_the_baselines(tmp_path, conditioning, solves):
    settings = SETTINGS | {"conditioning": conditioning, "steps": 20_000}
    baseline = crossgap.train(HiddenGoal, method="latent", out=tmp_path / "run", settings=settings)
    evaluation = baseline.evaluate()
    assert evaluation.told_dynamics == solves
    assert evaluation.success_rate > 0.9 if solves else evaluation.success_rate < 0.6
    if not solves:
        with pytest.raises(CrossgapError, match="no latent"):
            adapt(baseline, {}, out=tmp_path / "adapted")


@pytest.mark.parametrize("search", ["guided", "tpe"])
def test_adaptation_finds_an_unseen_goal_with_the_networks_frozen(run, tmp_path, search):
    adapt(run, {"goal": 0.3}, out=tmp_path, search=search)
    adapted = Run(tmp_path)
    evaluation = adapted.evaluate()
    assert evaluation.success_rate > 0.9 and not evaluation.told_dynamics
    assert adapted.evidence().variants["z = 0"].success_rate < 0.1
    assert len(adapted.adaptation_trials) == 30 and not any(adapted.adaptation_trials[0].z)
    weights = run.policy.weights
    changed = [k for k, w in adapted.policy.weights.items() if not np.array_equal(w, weights[k])]
    assert changed == ["z"]


@pytest.mark.parametrize("search", ["guided", "tpe"])
def test_an_interrupted_adaptation_goes_on_from_its_trials(run, tmp_path, search):
    job = {"target": {"goal": -0.3}, "trials": 14, "search": search}
    seen = []

    def stop(trial):
        seen.append(trial)
        if len(seen) == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        adapt(run, out=tmp_path / "a", on_trial=stop, **job)
    with pytest.warns(UserWarning, match="after 12 trials"):
        assert Run(tmp_path / "a").policy
    resumed = adapt(run, out=tmp_path / "a", on_trial=stop, **job)
    unbroken = adapt(run, out=tmp_path / "b", **job)
    assert seen == resumed.adaptation_trials == unbroken.adaptation_trials
    assert resumed.checksum == unbroken.checksum
    with pytest.raises(CrossgapError, match="holds an adaptation with the target"):
        adapt(run, {"goal": 0.1}, out=tmp_path / "a")
    with pytest.raises(CrossgapError, match="adapted run"):
        crossgap.train(out=tmp_path / "a", resume=True)


def test_ask_and_tell_saves_each_trial(run, tmp_path):
    robot = started(HiddenGoal)
    for number in range(3):
        adaptation = Adaptation(run.path, tmp_path)
        proposal = adaptation.ask()
        assert proposal.number == number
        np.testing.assert_array_equal(adaptation.ask().z, proposal.z)
        robot.reset()
        with pytest.raises(CrossgapError, match="finite"):
            adaptation.tell(proposal, float("nan"))
        stale = Adaptation(run, tmp_path)
        adaptation.tell(proposal, roll_out(robot, proposal.policy).reward.sum())
        with pytest.raises(CrossgapError, match="not the one that is due"):
            adaptation.tell(proposal, 0)
        with pytest.raises(CrossgapError, match="another process"):
            stale.tell(proposal, 0)
    assert adaptation.finish().finished


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": {"gaol": 1}}, "unknown factor 'gaol'; did you mean 'goal'"),
        ({"target": {"goal": "far"}}, "valid number"),
        ({"target": {"goal": float("inf")}}, "finite"),
        ({"target": {"body.cart.mass": -1}}, "must be above 0"),
        ({"target": {}, "trials": 0}, "trials must be from 1"),
        ({"target": {}, "search": "tpee"}, "did you mean 'tpe'"),
        ({"target": {}, "seed": -1}, "seed"),
    ],
)
def test_a_bad_adaptation_leaves_no_folder(run, tmp_path, options, message):
    with pytest.raises(CrossgapError, match=message):
        adapt(run, out=tmp_path / "adapted", **options)
    assert not (tmp_path / "adapted").exists()


def test_other_runs_are_never_adapted_or_overwritten(run, cart_run, tmp_path):
    with pytest.raises(CrossgapError, match="no latent"):
        adapt(cart_run, {}, out=tmp_path)
    with pytest.raises(CrossgapError, match="already holds a run"):
        adapt(run, {}, out=run.path)
    with pytest.raises(CrossgapError, match="varies no dynamics"):
        crossgap.train(Cart, method="latent", regime="rfi", out=tmp_path)


def test_candidates_from_the_command_line(tmp_path):
    def command(*arguments):
        done = subprocess.run(
            [sys.executable, "-m", "crossgap", *map(str, arguments)], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    folder, task = tmp_path / "run", f"{sys.modules['toys'].__file__}:HiddenGoal"
    quick = [f"--set={key}={value}" for key, value in QUICK.items()]
    command("train", task, "--method", "latent", "--candidates", 2, "--out", folder, *quick)
    run = Run(folder)
    first, second = run.selection.candidates
    assert run.selection.selected == (second.index > first.index)
    assert run.checksum == run.candidates[run.selection.selected].checksum
    assert run.candidates[0].checksum != run.candidates[1].checksum
    betas = [(rating.soft_return - rating.index) / rating.divergence for rating in (first, second)]
    assert betas[0] == pytest.approx(betas[1]) and betas[0] > 0

    # As after a kill during the second candidate.
    expected = run.checksum, run.selection
    (folder / "policy.safetensors").unlink()
    shutil.rmtree(folder / "candidates" / "1")
    crossgap.train(out=folder, resume=True)
    assert (run.checksum, run.selection) == expected
    assert ", selected</td>" in crossgap.write_report(run, trials=2).read_text()

    command("adapt", folder, "--set", "goal=0.2", "--trials", 3, "--out", tmp_path / "adapted")
    assert json.loads(command("evaluate", tmp_path / "adapted", "--json"))["regime"] == "the target"
    assert "task.goal 0.2" in crossgap.write_report(Run(tmp_path / "adapted"), trials=2).read_text()


def test_a_fall_never_pays_by_ending_the_costs():
    returns = lasting_return([-6, -2, 2], [False, True, True], [60, 10, 10], 60)
    assert returns.tolist() == [-6, -12, 2]
