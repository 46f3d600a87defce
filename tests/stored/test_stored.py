"""Files as a release wrote them. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from rigs import TRUE, task_of
from toys import started

import crossgap
from crossgap import Run
from crossgap.calibrate.results import Calibration
from crossgap.study.design import Design
from crossgap.study.results import Results

STORED = Path(__file__).parent / "format_1"


def waves(size):
    return 0.1 * np.sin(np.arange(12 * size)).reshape(12, 1, size)


def last_action(run):
    state = run.policy.initial_state(1)
    for observation, internals in zip(
        waves(run.config.task.observation_size), waves(21), strict=True
    ):
        state, action = run.policy(state, {"observation": observation, "internals": internals})
    return action[0].tolist()


@pytest.mark.parametrize("name", ["adaptive", "uposi", "epi", "latent", "adapted"])
def test_a_run_of_each_method_acts_as_it_did(name):
    run, expected = Run(STORED / name), json.loads((STORED / "actions.json").read_text())
    assert run.finished and run.metrics
    assert last_action(run) == pytest.approx(expected[name], abs=1e-5)
    assert len(run.candidates) == 2 * (name == "latent")
    assert len(run.adaptation_trials) == 4 * (name == "adapted")


def test_an_exported_policy_and_its_trials():
    policy = crossgap.runtime.Policy.load(STORED / "uposi.onnx")
    for observation, internals in zip(waves(6), waves(21), strict=True):
        command = policy.act({"observation": observation, "internals": internals})
    assert command / 0.1 == pytest.approx(last_action(Run(STORED / "uposi")), abs=1e-5)
    written = json.loads((STORED / "deployed/deployment.json").read_text())
    assert crossgap.Deployment.load(STORED / "deployed").model_dump()["goals"] == written["goals"]


def test_a_log_and_its_calibration(tmp_path):
    stored = Calibration.model_validate_json((STORED / "calibration/calibration.json").read_text())
    again = crossgap.calibrate_model(STORED / "guess.xml", STORED / "log.csv", tmp_path)
    simulator = started(task_of(STORED / "guess.xml"), STORED / "calibration/regime.toml")
    name = "joint.hinge.damping"
    values = stored[name].value, again[name].value, simulator.parameters[name].item()
    assert values == pytest.approx([TRUE["damping"]] * 3, rel=0.05)


def test_a_study_goes_on_without_training_again(tmp_path):
    out = shutil.copytree(STORED / "study", tmp_path / "study")
    stored, ended = Results.model_validate_json((out / "results.json").read_text()), []
    design = Design.model_validate_json((out / "study.json").read_text())
    results = crossgap.run_study(design, out=out, on_cell=lambda *cell: ended.append(cell))
    assert results == stored and not ended
