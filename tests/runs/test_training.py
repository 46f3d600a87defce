import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file
from toys import CART, QUICK, Cart

import crossgap
from crossgap import CrossgapError, Run, Score
from crossgap.learn import loop
from crossgap.learn.settings import Settings, resolve_settings
from crossgap.learn.steps import critic_view
from crossgap.runs.files import read_arrays
from crossgap.runs.writer import locked

# The replay ring wraps, and slide keeps sensor delays, servo state and falls.
JOB = {"task": "slide", "regime": "dr", "seed": 5, "settings": QUICK | {"replay_size": 1000}}
TRAINER = """
import json, os, resource, signal, sys
import crossgap
from crossgap.learn import loop

job, fault = json.loads(sys.argv[1]), sys.argv[2]
loop.CHECKPOINT_SECONDS, loop.CHECKPOINT_SHARE = 0, 1e9
if fault == "one core" and hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

def strike(progress):
    if progress.steps > 1500 and fault.startswith("SIG"):
        os.kill(os.getpid(), getattr(signal, fault))
    if progress.steps > 1500 and fault == "full disk":
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

crossgap.train(**job, on_progress=strike)
"""


def train_elsewhere(out, fault):
    environment = {key: value for key, value in os.environ.items() if key != "PJRT_NPROC"}
    command = [sys.executable, "-c", TRAINER, json.dumps(JOB | {"out": str(out)}), fault]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def result(folder):
    run = Run(folder)
    history = [metrics.model_dump(exclude={"seconds", "cpu_seconds"}) for metrics in run.metrics]
    return (run.path / "policy.safetensors").read_bytes(), history


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return result(crossgap.train(**JOB, out=tmp_path_factory.mktemp("unbroken")).path)


def test_it_learns(cart_run):
    assert cart_run.evaluate().success_rate > 0.95


def test_a_seed_repeats_bit_for_bit_on_any_number_of_cores(tmp_path, unbroken):
    """Pitfall 11."""
    assert train_elsewhere(tmp_path / "same", "one core").returncode == 0
    assert result(tmp_path / "same") == unbroken
    assert result(crossgap.train(**JOB | {"seed": 6}, out=tmp_path / "other").path) != unbroken


@pytest.mark.parametrize("fault", ["SIGINT", "SIGKILL", "full disk"])
def test_resuming_equals_an_unbroken_run(tmp_path, unbroken, fault):
    """Pitfall 13."""
    stopped = train_elsewhere(tmp_path, fault)
    assert stopped.returncode != 0
    assert fault != "full disk" or "cannot write" in stopped.stderr
    with pytest.warns(UserWarning, match="unfinished"):
        assert Run(tmp_path).policy
    steps = []
    crossgap.train(out=tmp_path, resume=True, on_progress=lambda p: steps.append(p.steps))
    assert steps[0] > 1500
    assert result(tmp_path) == unbroken
    assert not list(tmp_path.glob("checkpoint*")) + list(tmp_path.glob(".tmp*"))


def interrupted(folder, task=CART, **options):
    def interrupt(progress):
        if progress.steps > 1200:
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        crossgap.train(task, out=folder, settings=QUICK, on_progress=interrupt, **options)


def test_ctrl_c_saves_at_once_and_a_damaged_checkpoint_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 1e9)
    interrupted(tmp_path)
    checkpoint = tmp_path / "checkpoint.safetensors"
    assert read_arrays(checkpoint)[0]["collector.own.steps"] == 1280
    checkpoint.write_bytes(checkpoint.read_bytes()[:-100])
    with pytest.raises(CrossgapError, match=r"checkpoint\.safetensors is damaged.*delete it"):
        crossgap.train(out=tmp_path, resume=True)


def test_nothing_is_overwritten(cart_run, tmp_path):
    before = result(cart_run.path)
    with pytest.raises(CrossgapError, match="already holds a run"):
        crossgap.train(Cart, out=cart_run.path)
    for change in ({"seed": 1}, {"regime": "nr"}, {"settings": {"steps": 10}}, {"task": "reach"}):
        with pytest.raises(CrossgapError, match="cannot resume"):
            crossgap.train(out=cart_run.path, resume=True, **change)
    crossgap.train(Cart, regime="dr", out=cart_run.path, resume=True)
    assert result(cart_run.path) == before
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(CrossgapError, match="not empty"):
        crossgap.train(Cart, out=tmp_path, resume=True)
    assert os.listdir(tmp_path) == ["thesis.tex"]


def test_two_processes_cannot_write_one_run(tmp_path):
    with locked(tmp_path):
        assert "another process is training" in train_elsewhere(tmp_path, "none").stderr
    assert not (tmp_path / "config.json").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"batch_sise": 1}}, "nearest are batch_size"),
        ({"settings": {"steps": 0}}, "steps: Input should be greater than 0"),
        ({"settings": {"actor_layers": [10**6] * 3}}, "would need"),
        ({"method": "conservativ"}, "did you mean 'conservative'"),
        ({"preset": "papers"}, "did you mean 'paper'"),
        ({"physics": "fine"}, "unknown physics"),
        ({"seed": -1}, "at least 0"),
    ],
)
def test_bad_choices_leave_no_folder(tmp_path, options, message):
    with pytest.raises(CrossgapError, match=message):
        crossgap.train(Cart, out=tmp_path / "run", **options)
    assert not (tmp_path / "run").exists()


class Fragile(Cart):
    edge = 1.6

    def score(self, scene, command):
        distance = np.abs(scene.qpos[:, 0])
        return Score(np.where(distance > self.edge, np.nan, -distance), distance < 0.1)


def test_rare_blow_ups_are_counted_saved_and_kept_out_of_replay(tmp_path):
    """Pitfall 14."""
    task = Fragile()
    task.edge = 2.5
    interrupted(tmp_path, task, regime="nr")
    rows = read_arrays(tmp_path / "checkpoint.safetensors")[0]["learner.replay.rows"]
    assert np.isfinite(rows).all()
    assert np.abs(rows[:, -2]).max() <= 2.5
    assert crossgap.train(out=tmp_path, resume=True).metrics[-1].blow_ups > 0
    example = load_file(tmp_path / "blow_ups" / "1.safetensors")
    simulator = crossgap.Simulator(task)
    simulator.reset(values=example["parameters"][None])
    simulator.scene.batch.state[0] = example["state"]
    assert simulator.step(example["action"][None]).broken.all()


def test_a_run_that_keeps_blowing_up_stops(tmp_path):
    task = Fragile()
    task.edge = 0.3
    with pytest.raises(CrossgapError, match=r"episodes blew up.*not finite.*saved in"):
        crossgap.train(task, out=tmp_path, settings=QUICK)


def test_divergence_stops_the_run(tmp_path):
    with pytest.raises(CrossgapError, match="diverged"):
        crossgap.train(Cart, out=tmp_path, settings=QUICK | {"learning_rate": 1e30})


class Hinted(Cart):
    def privileged(self, scene):
        return scene.parameters["body.cart.mass"]


@pytest.mark.parametrize("allowed", [True, False])
def test_privileged_values_reach_only_the_critics(tmp_path, allowed):
    settings = QUICK | {"critic_sees_truth": allowed}
    simulator = crossgap.Simulator(Hinted(), "dr", 4)
    view = critic_view(simulator, resolve_settings(Settings, "default", settings, simulator))
    hidden = np.hstack([simulator.truth, simulator.parameters["body.cart.mass"]])
    np.testing.assert_array_equal(view, hidden if allowed else simulator.observation)
    run = crossgap.train(Hinted, regime="dr", out=tmp_path, settings=settings)
    assert run.policy.weights["w0"].shape == (2, 64)


class OtherUnits(Cart):
    def observe(self, readings):
        return super().observe(readings) * [1000, 0.01] + 500

    def score(self, scene, command):
        score = super().score(scene, command)
        return score._replace(reward=1e4 * score.reward + 1e5)


def test_the_defaults_scale_observations_and_rewards(tmp_path):
    run = crossgap.train(OtherUnits, out=tmp_path, settings=QUICK | {"steps": 12_000})
    assert run.evaluate().success_rate > 0.95


def test_the_paper_preset_trains_on_reference_physics(tmp_path):
    small = {"steps": 48, "batch_size": 16, "learner_threads": 1, "validation_episodes": 2}
    run = crossgap.train("reach", out=tmp_path, preset="paper", physics="reference", settings=small)
    assert run.config.physics == "reference"
    assert run.metrics[-1].critic_loss > 0
    assert (run.policy.weights["scale"] == 1).all()


def test_a_users_task_moves_with_its_run_and_edits_are_noticed(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    for name in ("toys.py", "cart.xml"):
        shutil.copy(Path(__file__).parents[1] / name, first)
    interrupted(first / "run", f"{first}/toys.py:Cart")
    first.rename(second)
    model = second / "cart.xml"
    original = model.read_text()
    model.write_text(original.replace("-2 2", "-3 3"))
    with pytest.raises(CrossgapError, match="has changed"):
        crossgap.train(out=second / "run", resume=True)
    model.write_text(original)
    expected = crossgap.train(out=second / "run", resume=True).evaluate(2)
    assert Run(second / "run").evaluate(2) == expected
    model.write_text(original.replace("-2 2", "-3 3"))
    with pytest.warns(UserWarning, match="changed since training"):
        Run(second / "run").evaluate(2)
    (second / "toys.py").unlink()
    with pytest.raises(CrossgapError, match="--task"):
        Run(second / "run").evaluate(2)
    assert Run(second / "run", CART).evaluate(2) == expected
