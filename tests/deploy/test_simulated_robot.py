"""The real-time robot, and the commands that run on it."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import psutil
import pytest
from drivers import PATIENT, Paper
from toys import CART, QUICK, SWING_UP, Cart, HiddenGoal, started

import crossgap
from crossgap import CrossgapError, RobotStopped, SimulatedRobot
from crossgap.calibrate.record.recorded import Recorded
from crossgap.deploy.simulated import plant


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now


def test_the_plant_keeps_to_the_clock_and_has_a_watchdog(monkeypatch):
    monkeypatch.setattr(plant, "time", clock := Clock())
    robot, twin = plant.Plant(Cart(), crossgap.World.load("nominal"), 0), started(Cart)
    twin.reset(goal="left")
    path = [twin.step([[1.0]]).truth[0, 0] for _ in range(6)]
    robot.send(twin.command_scale.tolist())
    clock.now = 0.02
    assert robot.read()["rail.pos"] == -0.8
    seen = []
    while robot.patience is not None:  # no further command comes
        clock.now += robot.patience
        seen.append(robot.read()["rail.pos"])
        robot.hold()
    assert seen == path[:5] and clock.now == pytest.approx(0.55)


@pytest.fixture
def patient(tmp_path):
    (tmp_path / "safety.toml").write_text("timeout = 5\nstale_after = 5")
    return tmp_path / "safety.toml"


def command(*arguments):
    line = [sys.executable, "-m", "crossgap", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True)


def test_deploy_scores_what_evaluate_gives_in_that_world(cart_run, cart_policy, patient, tmp_path):
    options = "--world", "worn", "--safety", patient, "--out", tmp_path / "logs", "--json"
    done = command("deploy", cart_policy, "--robot", f"sim:{CART}", *options)
    assert done.returncode == 0, done.stderr
    result, evaluation = json.loads(done.stdout), cart_run.evaluate(world="worn")
    assert result["simulated"]
    for goal, figures in result["goals"].items():
        expected = evaluation.goals[goal].cumulative_cost
        assert figures["cumulative_cost"] == pytest.approx(expected, rel=0.2)
    refused = command("deploy", cart_policy, "--robot", "sim", "--out", tmp_path / "other")
    assert refused.returncode == 1 and "sim:path/to/toys.py:Cart" in refused.stderr


def test_it_listens_on_loopback_only_and_a_lost_link_is_a_stop(cart_policy, tmp_path):
    class Unplugged(SimulatedRobot):
        def send(self, command):
            self.process.kill()
            self.process.wait()
            return super().send(command)

    with Unplugged(Cart) as robot:
        links = psutil.Process(robot.process.pid).net_connections()
        assert {
            address.ip for link in links for address in (link.laddr, link.raddr) if address
        } == {"127.0.0.1"}
        with pytest.raises(RobotStopped, match="disconnected"):
            crossgap.deploy_policy(cart_policy, robot, out=tmp_path, safety=PATIENT)
    assert len(pl.read_csv(tmp_path / "000-left.csv")) == 1


class Stepped(crossgap.Robot):
    """The simulated robot's plant, moved by commands alone so that tests need not wait."""

    def __init__(self, task, monkeypatch, world="nominal"):
        self.clock, self.period = Clock(), task.control_period
        monkeypatch.setattr(plant, "time", self.clock)
        monkeypatch.setattr("crossgap.deploy.guard.Guard.sleep_until", lambda *_: None)
        self.plant = plant.Plant(task, crossgap.World.load(world), 0)
        self.commands = self.plant.commands

    def reset(self, goal):
        self.plant.reset(goal)

    def read(self):
        return self.plant.read()

    def send(self, command):
        setpoints = self.plant.send([command[name] for name in self.commands])
        self.clock.now += self.period
        return setpoints

    def stop(self):
        self.plant.stop()


def test_the_whole_loop_on_the_double_pendulum(monkeypatch, tmp_path):
    task = crossgap.load_task(SWING_UP)
    truth = {"joint.shoulder.damping": 0.04, "joint.elbow.frictionloss": 0.01, "action.delay": 0.01}
    world = crossgap.Regime(base=truth | {"sensor.*.noise": 1e-4})
    with monkeypatch.context() as patch:
        robot = Stepped(Recorded(task, 0), patch, world)
        crossgap.record_on_robot(SWING_UP, robot, out=tmp_path / "logs", safety=PATIENT)
    fit = crossgap.calibrate_model(SWING_UP, tmp_path / "logs", tmp_path / "fit")
    assert {name: fit[name].value for name in truth} == pytest.approx(truth, rel=0.1)

    regime, settings = tmp_path / "fit/regime.toml", {"steps": 100_000}
    run = crossgap.train(SWING_UP, regime=regime, out=tmp_path / "run", settings=settings)
    policy = crossgap.export_policy(run, tmp_path / "policy.onnx").path
    with monkeypatch.context() as patch:
        robot = Stepped(task, patch, world)
        result = crossgap.deploy_policy(policy, robot, out=tmp_path / "t", trials=5, safety=PATIENT)
    assert result.summary.success_rate >= 0.8
    again = crossgap.calibrate_model(SWING_UP, tmp_path / "t", tmp_path / "refit")
    assert again["joint.shoulder.damping"].value == pytest.approx(0.04, rel=0.2)


def test_the_sawyers_runs_on_a_robot_are_those_of_the_simulator(monkeypatch, tmp_path):
    paths = crossgap.record("reach", tmp_path / "a", world="nominal")
    robot = Stepped(Recorded(crossgap.load_task("reach"), 0), monkeypatch)
    result = crossgap.record_on_robot("reach", robot, out=tmp_path / "b", safety=PATIENT)
    for path, trial in zip(paths, result.trials, strict=True):
        logs = [pl.read_csv(p).select("^j..pos$") for p in (path, tmp_path / "b" / trial.log)]
        np.testing.assert_allclose(*logs, atol=1e-4)
    with pytest.raises(CrossgapError, match="takes the commands motor, but would be sent j0"):
        crossgap.record_on_robot("reach", Paper(), out=tmp_path / "c")


def test_adapting_on_a_robot_goes_on_after_a_bound_is_crossed(monkeypatch, tmp_path):
    run = crossgap.train(HiddenGoal, method="latent", out=tmp_path / "run", settings=QUICK)
    robot, out = Stepped(HiddenGoal(), monkeypatch), tmp_path / "adapted"
    tight = PATIENT.model_copy(update={"bounds": {"rail.vel": (-1e-9, 1e-9)}})
    with pytest.raises(RobotStopped, match=r"rail\.vel"):
        crossgap.adapt_on_robot(run, robot, out=out, trials=3, safety=tight)
    adapted = crossgap.adapt_on_robot(run, robot, out=out, trials=3, safety=PATIENT)
    first, *others = adapted.adaptation_trials
    logs = [pl.read_csv(path) for path in sorted(out.glob("robot/1/*.csv"))]
    assert first.total_reward is None and adapted.policy.weights["z"].any()
    assert [t.total_reward for t in others] == pytest.approx([log["reward"].sum() for log in logs])
    with pytest.raises(CrossgapError, match="holds an adaptation with"):
        crossgap.adapt(run, {}, out=out)
