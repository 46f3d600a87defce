"""Pitfalls 17 to 21: the file is the whole policy, and says what it takes and gives."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from toys import QUICK, Cart, HiddenGoal, started

import crossgap
from crossgap import CrossgapError
from crossgap.export import exporting
from crossgap.runtime import Policy, onnx_file
from crossgap.runtime.log import by_column
from crossgap.sim import interface

TINY = QUICK | {"steps": 1500, "validations": 1}
SETTINGS = {
    "adaptive": {},
    "uposi": {"estimator_share": 0.5, "estimator_episodes": 8, "informed_episodes": 8},
    "epi": {"start_share": 0.3, "probe_share": 0.2, "probe_sets": 2, "vine_sets": 5},
    "latent": {},
}


class Geared(Cart):
    """Its command is off centre, and it reports more than it observes."""

    commanded = {"push": "N"}
    workspace = {"rail.pos": (-9, 9)}

    def command_limits(self, model):
        return [-0.5], [1.0]

    def internals(self, scene):
        return {"motor": np.hstack([scene.qvel, scene.field("ctrl")])}


@pytest.mark.parametrize("method", SETTINGS)
def test_plain_onnx_runtime_repeats_every_method_in_closed_loop(method, tmp_path):
    task = HiddenGoal if method == "latent" else Geared
    run = crossgap.train(
        task, method=method, out=tmp_path / "run", settings=TINY | SETTINGS[method]
    )
    if method == "latent":
        adaptation = crossgap.Adaptation(run, tmp_path / "adapted", "tpe")
        for total_reward in (0, 1):
            adaptation.tell(adaptation.ask(), total_reward)
        run = adaptation.finish()
        assert run.policy.weights["z"].any()
    path = crossgap.export_policy(run, tmp_path / "policy.onnx").path
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    metadata = json.loads(session.get_modelmeta().custom_metadata_map["crossgap"])
    assert ("internals" in metadata["inputs"]) == (method == "uposi")
    assert (metadata["state_size"] == 0) == (method == "latent")
    simulator, loaded = started(task, "dr"), Policy.load(path)
    for _ in range(2):
        simulator.reset()
        loaded.reset()
        memory, state = run.policy.initial_state(1), [np.zeros((1, metadata["state_size"]), "f")]
        for _ in range(30):
            motor = np.hstack([simulator.scene.qvel, simulator.scene.field("ctrl")])
            known = {"observation": simulator.observation, "internals": motor, "state": state[0]}
            memory, action = run.policy(memory, known)
            feeds = {entry.name: known[entry.name].astype("f") for entry in session.get_inputs()}
            command, *following = session.run(None, feeds)
            state = following or state
            wanted = simulator.command_centre + simulator.command_scale * action
            np.testing.assert_allclose(command, wanted, atol=1e-4)
            position, speed = simulator.observation[0]
            by_name = {"motor": motor[0], "rail.vel": speed, "unused": 1, "rail.pos": position}
            np.testing.assert_allclose(loaded.act(by_name), command[0], atol=1e-7)
            simulator.step(action)
    if method == "uposi":
        assert loaded.metadata.bounds["rail.pos"] == [-9, 9]
        with pytest.raises(CrossgapError, match=r"needs motor\.x, motor\.y"):
            loaded.act([0, 0])


def test_a_policy_that_magnifies_rounding_errors_is_still_exported(tmp_path):
    run = crossgap.train(Cart, method="adaptive", out=tmp_path / "run", settings=TINY)
    for name in ("w_gates", "w_memory", "w0", "w1"):
        run.weights[name] = 8 * run.weights[name]
    assert crossgap.export_policy(run, tmp_path / "policy.onnx").difference < 1e-6


def test_the_file_scores_what_evaluate_gives(cart_run, cart_policy):
    policy, simulator = Policy.load(cart_policy), started(Cart, "dr", 100)
    simulator.reset(np.arange(50), "left")
    simulator.reset(np.arange(50, 100), "right")
    cost = 0
    for _ in range(30):
        commands = np.array([policy.act(row) for row in simulator.observation])
        cost += simulator.step(commands / simulator.command_scale).cost
    assert cost.mean() == pytest.approx(cart_run.evaluate().cumulative_cost, rel=0.03)
    limit = policy.metadata.commands[0].high
    assert abs(policy.act([1e6, 1e6])[0]) <= limit == simulator.command_scale[0]


@pytest.mark.parametrize("task", ["reach", "push", "slide", "heading"])
def test_the_built_in_tasks_name_every_element(task):
    simulator = started(task)
    observed = interface.observation_units(simulator)
    assert len(observed) == simulator.observation_size
    stated = observed | interface.internal_units(simulator) | interface.command_units(simulator)
    assert all(stated.values())
    assert not [name for name in observed if name.startswith("observation")]
    # A name that is also a measurement's must mean the same.
    readings = by_column({k: v[0] for k, v in simulator.task.measure(simulator.scene).items()})
    for name, value in zip(observed, simulator.observation[0], strict=True):
        assert readings.get(name, value) == value


def test_a_file_that_differs_is_not_written(cart_run, cart_policy, tmp_path, monkeypatch):
    weights = {**cart_run.policy.weights}
    weights["mean"] = weights["mean"] + 1e-3
    traced = exporting._traced
    monkeypatch.setattr(exporting, "_traced", lambda policy, m: traced(type(policy)(weights), m))
    with pytest.raises(CrossgapError, match="differs from the trained one"):
        crossgap.export_policy(cart_run, tmp_path / "policy.onnx")
    assert not list(tmp_path.iterdir())
    with pytest.raises(CrossgapError, match="already exists"):
        crossgap.export_policy(cart_run, cart_policy)


def test_damaged_foreign_and_newer_files_are_told_apart(cart_policy, tmp_path):
    data, foreign = cart_policy.read_bytes(), onnx.load(cart_policy)
    del foreign.metadata_props[:]
    flipped = bytearray(data)
    flipped[len(data) // 2] ^= 1
    newer = onnx_file.sealed(data.replace(b'"format_version": 1', b'"format_version": 2'))
    files = {
        "is damaged, or is not ONNX": [data[: len(data) // 2], b"", b"a,b\n1,2\n"],
        "checksum does not match": [bytes(flipped)],
        "crossgap export did not write it": [foreign.SerializeToString()],
        "upgrade crossgap": [newer],
    }
    for message, contents in files.items():
        for content in contents:
            (tmp_path / "policy.onnx").write_bytes(content)
            with pytest.raises(CrossgapError, match=message):
                Policy.load(tmp_path / "policy.onnx")


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ([0, 0, 0], r"shape \(3,\), but the policy takes 2 values: rail.pos, rail.vel"),
        ([[0], [0]], "shape"),
        ([0, np.nan], "rail.vel is not finite"),
        ({"rail.pos": 0, "rail.speed": 0}, "needs rail.vel"),
        ("far", "must be numbers"),
    ],
)
def test_a_wrong_observation_is_named(cart_policy, observation, message):
    with pytest.raises(CrossgapError, match=message):
        Policy.load(cart_policy).act(observation)


def test_the_runtime_needs_only_numpy_and_onnx_runtime(cart_policy, tmp_path):
    for module in (np, onnxruntime, crossgap):
        package = Path(module.__file__).parent
        for folder in package.parent.glob(f"{package.name}*"):
            (tmp_path / folder.name).symlink_to(folder)
    job = "import crossgap, os, sys; print(*crossgap.runtime.Policy.load(sys.argv[1]).act([1, 0]))"
    job += "; print(os.environ['ORT_DISABLE_TELEMETRY'])"
    environment = {key: value for key, value in os.environ.items() if key[:4] != "ORT_"}
    output = subprocess.check_output(
        [
            sys.executable,
            "-S",
            "-c",
            job,
            cart_policy,
        ],
        env=environment | {"PYTHONPATH": str(tmp_path)},
    )
    assert list(map(float, output.split())) == [Policy.load(cart_policy).act([1, 0])[0], 1]
