"""Studies with real processes, here and on a two-node Ray cluster."""

import csv
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from drivers import PATIENT, Paper, steering
from held import waiting
from toys import QUICK

import crossgap
from crossgap import CrossgapError, Run
from crossgap.study.cells import plan_cells
from crossgap.study.design import load_design

TESTS = Path(__file__).parents[1]
DESIGN = """
name = "<b>carts"
tasks = "held.py:Cart"
regimes = ["nr", "=1+1.toml"]
seeds = 1
worlds = ["mild", "late"]
trials = 3
world_trials = 2
robot_trials = "deployed"
[settings]
""" + "\n".join(f"{key} = {value}" for key, value in QUICK.items())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The study file, with its results in `out`. Its first worker is killed."""
    folder = tmp_path_factory.mktemp("study")
    for name in ("held.py", "toys.py", "cart.xml"):
        shutil.copy(TESTS / name, folder)
    (folder / "=1+1.toml").write_text('extends = "rfi"')
    (folder / "study.toml").write_text(DESIGN)
    crossgap.deploy_policy(steering(), Paper(), out=folder / "deployed", safety=PATIENT)

    (hold := folder / "hold").mkdir()

    def kill_a_worker():
        try:
            psutil.Process(*waiting(hold, folder / "out", 1)).kill()
        finally:
            shutil.rmtree(hold)

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setenv("HOLD", str(hold))
        killed = pool.submit(kill_a_worker)
        crossgap.run_study(folder / "study.toml", out=folder / "out", workers=1)
    killed.result()
    return folder / "study.toml"


def figures(out):
    with (out / "results.csv").open() as file:
        return [{**row, "cpu_seconds": None} for row in csv.DictReader(file)]


def test_a_cell_is_an_ordinary_run_even_if_its_worker_was_killed(study, tmp_path):
    out = study.parent / "out"
    cell = json.loads((out / "results.json").read_text())["cells"][0]
    alone = crossgap.train(
        f"{study.parent}/toys.py:Cart", regime="nr", out=tmp_path, settings=QUICK
    )
    assert Run(out / cell["run"]).checksum == alone.checksum
    assert cell["worlds"]["late"] == alone.evaluate(2, world="late").model_dump()


def test_names_stay_text_and_deployed_trials_are_shown(study):
    page = (study.parent / "out/report.html").read_text()
    assert "&lt;b&gt;carts" in page and "<b>" not in page
    assert page.index("No winner: that takes at least 3 seeds") < page.index("Paper (simulated)")
    rows = figures(study.parent / "out")
    assert [row["regime"] for row in rows] == ["nr"] * 3 + ["'=1+1"] * 3


def test_only_what_changed_is_redone_and_a_failure_stops_nothing_else(study, tmp_path):
    out = shutil.copytree(study.parent / "out", tmp_path / "out")
    ended = []
    job = {"out": out, "on_cell": lambda cell, failure: ended.append(str(cell))}
    crossgap.run_study(study, **job)
    assert not ended
    policies = {path: path.stat().st_mtime_ns for path in out.glob("runs/*/policy.safetensors")}
    (tmp_path / "wild.toml").write_text('[parameters."joint.rail.stiffness"]\nrange = [1e7, 1e8]')
    results = crossgap.run_study(
        study, regimes=[str(tmp_path / "wild.toml"), "nr"], trials=4, **job
    )
    assert len(ended) == 2 and policies == {path: path.stat().st_mtime_ns for path in policies}
    (failed,) = results.failures
    assert "blew up" in failed.failure and results.cells[1].own.trials == 4
    assert "blew up" in (out / "report.html").read_text()


def test_the_paper_has_thirty_cells(tmp_path):
    cells = plan_cells(load_design("paper", {"seeds": 1, "worlds": "mild"}), tmp_path)
    assert len(cells) == 30
    assert {cell.names[1] for cell in cells if cell.names[2] in ("uposi", "epi")} == {"dr"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("task = 'push'", "unknown key 'task'"),
        ("methods = ['conservative', 'upsi']", "did you mean 'uposi'"),
        ("methods = 'uposi'\nregimes = 'rfi'", "no regime of the study varies any"),
        ("regimes = ['nr', 'NR']", "twice"),
        ("worlds = 'mars'", "unknown world 'mars'"),
        ("seeds = 0", "from 1 to"),
        ("settings = { gamma = 1 }", "unknown key 'gamma'"),
        ("robot_trials = 'nowhere'", "holds no deployed trials"),
    ],
)
def test_a_wrong_file_is_refused_before_any_training(line, message, tmp_path):
    (tmp_path / "study.toml").write_text(f"tasks = '{TESTS}/toys.py:Cart'\n{line}")
    with pytest.raises(CrossgapError, match=message):
        crossgap.run_study(tmp_path / "study.toml", out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_ray_gives_the_local_results_although_a_node_dies(study, tmp_path):
    """Without all of these settings, Ray contacts hosts beyond loopback."""
    (tmp_path / "ray_bootstrap_config.yaml").write_text("{}")
    environment = os.environ | {
        "HOME": str(tmp_path),
        "HOLD": str(tmp_path / "hold"),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "disabled",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }
    command = [sys.executable, TESTS / "two_nodes.py", study, tmp_path / "out"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    assert figures(tmp_path / "out") == figures(study.parent / "out")
