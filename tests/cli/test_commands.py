import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import imageio_ffmpeg
import pytest
from toys import CART

TESTS = Path(__file__).parents[1]


def crossgap(*arguments, cwd=None, python=()):
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    command = [sys.executable, *python, "-m", "crossgap", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment)


def imports(*arguments):
    done = crossgap(*arguments, python=("-X", "importtime"))
    assert done.returncode == 0
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_only_training_imports_jax(cart_run):
    assert not {"jax", "mujoco", "matplotlib"} & imports("train", "--help")
    assert {"jax", "mujoco"} & imports("evaluate", cart_run.path) == {"mujoco"}


def test_train_then_evaluate(tmp_path):
    options = "--regime", "erfi", "--seed", 2, "--steps", 3000, "--set", "actor_layers=16,16"
    trained = crossgap("train", CART, *options, "--out", "my run", cwd=tmp_path)
    assert "Next: crossgap evaluate 'my run'" in trained.stdout
    config = json.loads((tmp_path / "my run" / "config.json").read_text())
    assert (config["seed"], config["settings"]["actor_layers"]) == (2, [16, 16])
    figures = json.loads(crossgap("evaluate", tmp_path / "my run", "--json").stdout)
    assert (figures["trials"], figures["regime"]) == (50, "erfi")
    for key in ("success_rate", "final_cost", "cumulative_cost"):
        assert figures[key] == pytest.approx(sum(g[key] for g in figures["goals"].values()) / 2)
    table = crossgap("evaluate", tmp_path / "my run").stdout
    assert f"{figures['cumulative_cost']:.3f} ± {figures['cumulative_cost_std']:.3f}" in table


def test_check_fails_only_on_instability(tmp_path):
    assert "Nothing blew up" in crossgap("check", CART).stdout
    regime = tmp_path / "[bold]stiff.toml"
    regime.write_text('[parameters."joint.rail.stiffness"]\nrange = [0, 1e7]')
    done = crossgap("check", CART, "--regime", regime)
    assert done.returncode == 1
    assert "unstable" in done.stdout
    assert "[bold]stiff" in done.stdout


def test_play_writes_a_video_of_every_goal(cart_run, tmp_path):
    assert crossgap("play", cart_run.path, "--video", tmp_path / "cart.mp4").returncode == 0
    _, seconds = imageio_ffmpeg.count_frames_and_secs(tmp_path / "cart.mp4")
    assert seconds == pytest.approx(2 * 3, abs=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train psuh --out run", "did you mean 'push'"),
        ("train push --regime rif --out run", "unknown regime 'rif'"),
        ("train push --set gamma=1 --out run", "unknown key 'gamma'"),
        ("train --resume --out run", "no run to resume"),
        ("check syntax.py:Task", "syntax.py, line 1"),
        ("check faulty.py:Cart", "ZeroDivisionError"),
        ("evaluate nowhere", "not a run"),
        ("evaluate RUN --trials 0", "at least 1"),
        ("report RUN --out nowhere/page.html", "cannot write"),
        ("report RUN --out cart.xml", "must end in .html"),
        ("play RUN --video a.avi", "unknown video type"),
        pytest.param(
            "play RUN",
            "no display",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="there is always a display"),
        ),
    ],
)
def test_bad_input_gets_one_line(cart_run, tmp_path, arguments, message):
    shutil.copy(TESTS / "cart.xml", tmp_path)
    (tmp_path / "syntax.py").write_text("class :")
    (tmp_path / "faulty.py").write_text(
        (TESTS / "toys.py").read_text().replace("(-distance", "(1 / 0")
    )
    done = crossgap(*(cart_run.path if a == "RUN" else a for a in arguments.split()), cwd=tmp_path)
    assert done.returncode == 1
    assert done.stderr.startswith("error: ")
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert not (tmp_path / "run").exists()
