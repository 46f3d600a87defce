import json
import shutil
import struct
from pathlib import Path

import pytest
from tensorboardX.proto.event_pb2 import Event

from crossgap import CrossgapError, Run, train


def test_a_stored_run_of_format_1_opens_whole():
    run = Run(Path(__file__).parent / "format_1")
    assert run.finished
    assert (run.config.task.name, run.config.regime.name) == ("reach", "dr")
    assert run.metrics[-1].steps >= run.config.settings.steps
    assert run.evaluate(trials=5).success_rate > 0.9


@pytest.mark.filterwarnings("ignore:.*other library versions")
def test_a_stored_checkpoint_of_format_1_resumes(tmp_path):
    run = shutil.copytree(Path(__file__).parent / "format_1_unfinished", tmp_path / "run")
    before, steps = Run(run).metrics, []
    resumed = train(out=run, resume=True, on_progress=lambda progress: steps.append(progress.steps))
    assert steps == [384, 448, 512]
    assert resumed.finished
    assert resumed.metrics[: len(before)] == before


def test_the_config_is_resolved_and_versioned(cart_run):
    config = json.loads((cart_run.path / "config.json").read_text())
    assert config["format_version"] == 1
    assert {"crossgap", "mujoco", "jax"} < set(config["versions"])
    assert config["regime"]["parameters"]["body.*.mass"]["range"] == [0.9, 1.1]
    assert config["settings"]["learner_threads"] == 1


def test_tensorboard_has_each_validation(cart_run):
    (file,) = (cart_run.path / "tensorboard").iterdir()
    data, curve = file.read_bytes(), {}
    while data:  # a record is a length, its checksum, an event and its checksum
        (length,) = struct.unpack_from("<Q", data)
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        for value in event.summary.value:
            if value.tag == "validation_return":
                curve[event.step] = value.simple_value
    assert curve == pytest.approx({m.steps: m.validation_return for m in cart_run.metrics})


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("config.json", lambda data: data[:50], "config.json is damaged"),
        ("config.json", lambda data: b"[]", "config.json is damaged"),
        ("config.json", lambda data: data.replace(b'"seed"', b'"sead"'), "did you mean 'seed'"),
        ("config.json", lambda data: data.replace(b'version": 1', b'version": 9'), "upgrade"),
        ("config.json", None, "not a run"),
        ("policy.safetensors", lambda data: data[:-9], "policy.safetensors is damaged"),
        ("policy.safetensors", lambda data: data[:-9] + bytes(9), "checksum"),
        ("policy.safetensors", None, "no policy"),
        ("metrics.jsonl", lambda data: data[:-9], "metrics.jsonl is damaged"),
        ("metrics.jsonl", lambda data: b"", "metrics.jsonl is damaged"),
        ("metrics.jsonl", None, "missing"),
    ],
)
def test_damage_is_named(cart_run, tmp_path, name, damage, message):
    file = shutil.copytree(cart_run.path, tmp_path / "run") / name
    file.write_bytes(damage(file.read_bytes())) if damage else file.unlink()
    with pytest.raises(CrossgapError, match=message):
        run = Run(file.parent)
        assert run.policy and run.metrics


def test_another_tasks_shapes_are_refused(cart_run):
    with pytest.raises(CrossgapError, match=r"2 inputs and 1 outputs.*6 observations"):
        Run(cart_run.path, "reach").evaluate()
