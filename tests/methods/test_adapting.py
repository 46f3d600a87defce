"""A task that needs a hidden parameter, from the command line to the report."""

import re
import signal

import jax
import numpy as np
import pytest
from toys import QUICK, Cart, Reversible, started

import crossgap
from crossgap import CrossgapError, Run
from crossgap.evaluate.inputs import policy_inputs
from crossgap.runs.files import read_arrays

ADAPTING = ["adaptive", "uposi", "epi"]
SMALL = {
    "uposi": {"estimator_share": 0.5, "estimator_episodes": 8, "informed_episodes": 16},
    "epi": {"start_share": 0.3, "probe_share": 0.3, "probe_sets": 4, "vine_sets": 10},
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reversible")

    def run(method):
        options = {"regime": "dr", "method": method, "settings": {"steps": 40_000}}
        return crossgap.train(Reversible, out=folder / method, resume=True, **options)

    return run


def test_a_memoryless_policy_cannot_solve_it(trained):
    assert trained("conservative").evaluate().success_rate < 0.65
    assert trained("conservative").evidence() is None


@pytest.mark.parametrize("method", ADAPTING)
def test_each_method_solves_it(trained, method):
    assert Run(trained(method).path).evaluate().success_rate > 0.95


def test_the_adaptive_policy_needs_its_memory(trained):
    assert trained("adaptive").evidence().variants["memory wiped"].success_rate < 0.65


def test_uposi_estimates_only_what_has_an_effect(trained):
    evidence = trained("uposi").evidence()
    assert list(evidence.explained) == ["task.polarity"]
    assert evidence.explained["task.polarity"] > 0.95
    assert evidence.variants["given the truth"].success_rate > 0.95


def test_epis_embedding_improves_prediction(trained):
    evidence = trained("epi").evidence()
    assert evidence.errors["with the embedding"] < 0.2 * evidence.errors["without the embedding"]
    assert evidence.explained["task.polarity"] > 0.9


@pytest.mark.parametrize(
    ("method", "words"),
    [("adaptive", "memory wiped"), ("uposi", "given the truth"), ("epi", "without the embedding")],
)
def test_the_report_shows_the_evidence(trained, method, words, tmp_path):
    page = crossgap.write_report(trained(method), tmp_path / "page.html", trials=2).read_text()
    assert f"<td>{words}</td>" in page
    assert len(re.findall("data:image/svg", page)) == (2 if method == "adaptive" else 3)


@pytest.mark.parametrize("method", ADAPTING)
def test_a_policy_is_one_function_of_measurements_for_numpy_and_jax(trained, method):
    policy, simulator = trained(method).policy, started(Reversible, "dr", 5)
    assert policy.reads == ("observation",)
    traced = jax.jit(policy.__call__)
    state = other = policy.initial_state(5)
    for _ in range(15):
        inputs = {"observation": simulator.observation.astype(np.float32)}
        (state, action), (other, same) = policy(state, inputs), traced(other, inputs)
        np.testing.assert_allclose(same, action, atol=1e-3)
        simulator.step(action)
    assert {k: v.shape for k, v in state.items()} == {
        k: v.shape for k, v in policy.initial_state(5).items()
    }


def test_epi_embeds_its_first_ten_steps_and_then_holds_the_embedding(trained):
    policy, simulator = trained("epi").policy, started(Reversible, "dr", 3)
    state, frames, states = policy.initial_state(3), [], []
    for _ in range(14):
        state, action = policy(state, policy_inputs(policy, simulator))
        frames += [simulator.step(action).observation, action]
        states.append(state)
    assert [state["probing"][0, 0] for state in states] == [1] * 10 + [0] * 4
    np.testing.assert_allclose(states[10]["history"], np.hstack(frames[:20]), rtol=1e-6)
    np.testing.assert_array_equal(states[10]["context"], states[13]["context"])


@pytest.mark.parametrize("method", ADAPTING)
def test_stopping_in_every_stage_changes_nothing(tmp_path, method):
    """Pitfall 13."""
    job = {"regime": "dr", "method": method, "settings": QUICK | SMALL.get(method, {})}
    rounds = []
    unbroken = crossgap.train(Cart, out=tmp_path / "a", on_progress=rounds.append, **job)
    # The last round of each stage but the final one, and the round before it.
    ends = [i for i, now in enumerate(rounds[:-1]) if now.stage != rounds[i + 1].stage]
    stops = {rounds[i].steps for i in [*ends, *(end - 1 for end in ends), -3]}

    def stop(progress):
        if progress.steps in stops:
            signal.raise_signal(signal.SIGINT)

    for _ in stops:
        with pytest.raises(KeyboardInterrupt):
            crossgap.train(Cart, out=tmp_path / "b", resume=True, on_progress=stop, **job)
    resumed = crossgap.train(out=tmp_path / "b", resume=True)
    np.testing.assert_equal(resumed.policy.weights, unbroken.policy.weights)
    assert [m.model_dump(exclude={"seconds", "cpu_seconds"}) for m in resumed.metrics] == [
        m.model_dump(exclude={"seconds", "cpu_seconds"}) for m in unbroken.metrics
    ]


@pytest.mark.parametrize("method", ["uposi", "epi"])
@pytest.mark.parametrize(
    ("regime", "reason"),
    [
        ("nr", "varies no dynamics"),
        ("rfi+", "varies no dynamics"),
        (crossgap.Regime(parameters={"task.paint": crossgap.uniform(0, 1)}), "no effect.*paint"),
    ],
)
def test_nothing_to_identify_is_refused(tmp_path, method, regime, reason):
    task = Cart if isinstance(regime, str) else Reversible
    with pytest.raises(CrossgapError, match=reason):
        crossgap.train(task, regime=regime, method=method, out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_epi_starts_from_an_existing_run(cart_run, trained, tmp_path):
    job = {"regime": "dr", "method": "epi", "settings": QUICK | SMALL["epi"]}
    run = crossgap.train(Cart, out=tmp_path / "run", start_from=cart_run.path, **job)
    assert {metrics.stage for metrics in run.metrics} == {"policy"}
    weights = read_arrays(run.path / "policy.safetensors")[0]
    np.testing.assert_array_equal(weights["start.w0"], cart_run.policy.weights["w0"])
    refusals = [
        (Reversible, job, cart_run, "another task"),
        (Reversible, job, trained("uposi"), "not of conservative"),
        (Cart, {"method": "adaptive"}, cart_run, "cannot start from"),
    ]
    for task, options, other, message in refusals:
        with pytest.raises(CrossgapError, match=message):
            crossgap.train(task, out=tmp_path / "refused", start_from=other.path, **options)
    assert not (tmp_path / "refused").exists()
