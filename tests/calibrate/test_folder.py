"""What a calibration folder holds, and what training makes of it."""

import json
import shutil
import subprocess
import sys

import mujoco
import numpy as np
import pytest
from calibration_cases import window_error
from rigs import DELAY, TRUE, drive, pendulum, real, saved, task_of
from toys import QUICK, started

import crossgap
from crossgap import CrossgapError, Regime

NOISE, SHAKE = (1e-3, 0.01), 0.2


@pytest.fixture(scope="module")
def fit(tmp_path_factory):
    """The folder of the inputs, with the calibration in `out`; the held-out log; the result."""
    folder = tmp_path_factory.mktemp("fit")
    runs = [drive(real(), 8, seed, NOISE, SHAKE) for seed in range(3)]
    logs = [saved(folder, f"<b>{seed}.csv", run) for seed, run in enumerate(runs)]
    guess = saved(folder, "guess.xml", pendulum())
    return folder, runs[2], crossgap.calibrate_model(guess, logs, folder / "out", threads=1)


def without_spread(path):
    return Regime.load(path).model_copy(update={"parameters": {}})


def test_the_reported_error_is_that_of_the_saved_model_in_stock_mujoco(fit):
    folder, run, result = fit
    columns = [run[name][:, None] for name in ("hinge.pos", "hinge.vel", "motor.cmd")]
    for name, reported in (
        ("out/model.xml", result.error.after),
        ("guess.xml", result.error.before),
    ):
        model = mujoco.MjModel.from_xml_path(str(folder / name))
        assert window_error(model, run["time"], *columns) == pytest.approx(reported, rel=0.1)
    assert result.error.after < result.error.before / 10


def test_intervals_hold_the_truth_and_the_gap_is_what_was_injected(fit):
    result, gap = fit[2], fit[2].gap
    truth = {f"joint.hinge.{kind}": value for kind, value in TRUE.items()} | {"action.delay": DELAY}
    for name, value in truth.items():
        assert result[name].interval[0] < value < result[name].interval[1]
    assert (gap.noise["hinge.pos"], gap.noise["hinge.vel"]) == pytest.approx(NOISE, rel=0.2)
    assert gap.forces["joint.hinge.torque"] == pytest.approx(SHAKE, rel=0.35)
    assert gap.jitter == 0
    assert gap.coverage > 0.85


def test_the_report_stands_alone_and_keeps_names_as_text(fit):
    page = (fit[0] / "out" / "report.html").read_text()
    assert "&lt;b&gt;2.csv" in page and "<b>" not in page
    assert (
        "data:image/svg+xml" in page and "http" not in page.replace("base64", "\0").split("\0")[0]
    )
    assert json.loads((fit[0] / "out" / "calibration.json").read_text())["format_version"] == 1


@pytest.mark.parametrize("own_model", ["guess.xml", "out/model.xml"])
def test_with_zero_spread_training_is_the_saved_model_with_its_delay_once(fit, own_model):
    folder = fit[0]
    simulator = started(task_of(folder / own_model), without_spread(folder / "out/regime.toml"))
    model = mujoco.MjModel.from_xml_path(str(folder / "out/model.xml"))
    data = mujoco.MjData(model)
    assert model.actuator_delay[0] == pytest.approx(DELAY, rel=0.2)
    for action in np.random.default_rng(0).uniform(-1, 1, 60):
        data.ctrl = 2 * action
        mujoco.mj_step(model, data, 4)
        np.testing.assert_allclose(
            simulator.step([[action]]).truth[0], [*data.qpos, *data.qvel], atol=1e-9
        )


def test_draws_lie_around_the_fit_in_any_scene_with_that_robot(fit, tmp_path):
    scene = pendulum(world='<body pos="2 0 0"><freejoint/><geom size="0.1"/></body>')
    regime = fit[0] / "out/regime.toml"
    simulator = started(task_of(saved(tmp_path, "scene.xml", scene)), regime, 200)
    for name in ("joint.hinge.damping", "action.delay"):
        draws = simulator.parameters[name]
        assert draws.mean() == pytest.approx(fit[2][name].value, rel=0.03) and draws.std() > 0
    other = saved(tmp_path, "other.xml", pendulum().replace("hinge", "knee"))
    with pytest.raises(CrossgapError, match=r"fitted to another robot.*'hinge'"):
        started(task_of(other), regime)


def test_a_run_outlives_its_calibration_folder(fit, tmp_path):
    shutil.copytree(fit[0] / "out", tmp_path / "out")
    task, settings = task_of(fit[0] / "guess.xml"), QUICK | {"steps": 1000, "validations": 1}
    crossgap.train(
        task, regime=tmp_path / "out/regime.toml", out=tmp_path / "run", settings=settings
    )
    record = {"qpos": lambda scene: scene.qpos.copy()}
    run = crossgap.Run(tmp_path / "run")
    wanted = run.trials(2, regime=tmp_path / "out/regime.toml", record=record).simulator.scene.qpos
    shutil.rmtree(tmp_path / "out")
    np.testing.assert_array_equal(run.trials(2, record=record).simulator.scene.qpos, wanted)
    assert not np.allclose(run.trials(2, regime="nr").simulator.scene.qpos, wanted)


def test_meshes_and_inertia_from_geoms_are_saved_so_that_the_folder_can_move(tmp_path):
    (tmp_path / "parts").mkdir()
    saved(
        tmp_path,
        "parts/bob.obj",
        "v 0 0 -.2\nv .1 0 -.2\nv 0 .1 -.2\nv 0 0 -.1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4",
    )

    def with_mesh(xml):
        assets = 'meshdir="parts" inertiafromgeom="true"/><asset><mesh file="bob.obj"/></asset'
        return xml.replace('angle="radian"/', assets)

    guess = saved(tmp_path, "guess.xml", with_mesh(pendulum(body='<geom type="mesh" mesh="bob"/>')))
    log = saved(tmp_path, "log.csv", drive(real(), 3))
    fitted = ("body.arm.{mass,com,inertia}", "joint.hinge.{damping,frictionloss}", "action.delay")
    choices = {pattern: {} for pattern in fitted}
    result = crossgap.calibrate_model(guess, log, tmp_path / "out", threads=1, parameters=choices)
    shutil.rmtree(tmp_path / "parts")
    model = mujoco.MjModel.from_xml_path(
        str((tmp_path / "out").rename(tmp_path / "moved") / "model.xml")
    )
    assert model.body_mass[1] * model.body_ipos[1, 2] == pytest.approx(-0.2, rel=0.01)
    assert 2 * model.body_inertia[1].max() <= model.body_inertia[1].sum()
    assert result.error.after < 1e-3


def test_the_command_needs_no_jax_and_never_overwrites(fit, tmp_path):
    def run(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "crossgap", "calibrate", *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=fit[0])

    done = run("guess.xml", "<b>0.csv", "--hold-out", "<b>1.csv", "--out", tmp_path, "--json")
    assert done.returncode == 0 and " jax\n" not in done.stderr
    assert [log["fitted_windows"] for log in json.loads(done.stdout)["logs"]] == [16, 0]
    before = (tmp_path / "model.xml").read_bytes()
    again = run("guess.xml", "<b>1.csv", "--out", tmp_path)
    assert again.returncode == 1 and "not an empty folder" in again.stderr
    assert "Traceback" not in again.stderr and (tmp_path / "model.xml").read_bytes() == before


def test_a_failed_fit_leaves_nothing_behind(tmp_path):
    guess, log = saved(tmp_path, "guess.xml", pendulum()), saved(tmp_path, "log.csv", "a,b\n1,2\n")
    with pytest.raises(CrossgapError):
        crossgap.calibrate_model(guess, log, tmp_path / "new" / "out")
    assert sorted(tmp_path.iterdir()) == [guess, log]
