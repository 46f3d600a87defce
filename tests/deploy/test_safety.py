"""Every fault ends in a stop, with the log intact."""

import csv
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from drivers import PATIENT, PERIOD, Paper, steering
from hypothesis import given
from hypothesis import strategies as st

import crossgap
from crossgap import CrossgapError, Deployment, RobotStopped, Safety
from crossgap.deploy.safety import Freshness, Rules


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def deploy(robot, out, policy=None, **options):
    return crossgap.deploy_policy(
        policy or steering(), robot, out=out, **{"safety": PATIENT} | options
    )


def test_trials_are_logged_and_scored_as_in_evaluation(tmp_path):
    robot = Paper()
    result = deploy(robot, tmp_path, trials=2)
    assert robot.calls == ["read"] + (["reset"] + ["read", "send"] * 10 + ["read", "stop"]) * 4
    assert [trial.goal for trial in result.trials] == ["left", "right"] * 2
    positions = 0.8 * 0.5 ** np.arange(11)
    rows = rows_of(tmp_path / "001-right.csv")
    assert [float(row["rail.pos"]) for row in rows] == pytest.approx(positions)
    assert [float(row["motor.cmd"]) for row in rows[:-1]] == pytest.approx(-positions[:-1])
    summary = Deployment.load(tmp_path).summary
    assert summary.success_rate == 1
    assert summary.cumulative_cost == pytest.approx(positions[1:].sum())
    assert summary.final_cost == pytest.approx(positions[-3])
    assert result.trials[0].total_reward == pytest.approx(-positions[1:].sum())
    assert "(simulated)" in result.caption()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("frozen", "stale: time has not changed"),
        ("nan", "rail.vel is nan"),
        ("bound", "rail.pos is 2.5, outside -2 to 2"),
        ("hang in read", r"read\(\) did not return"),
        ("hang in send", r"send\(\) did not return"),
        ("disconnect", r"ConnectionResetError: the cable is out \(drivers.py, line"),
        ("exit", "SystemExit"),
        ("lost", "no longer gives rail.pos"),
        ("nothing", "must return a dict"),
    ],
)
def test_a_fault_stops_the_robot_and_ends_all_trials(fault, message, tmp_path):
    robot, safety = Paper(fault), Safety(timeout=0.5, stale_after=PERIOD)
    with pytest.raises(RobotStopped, match=message):
        deploy(robot, tmp_path, safety=safety)
    assert robot.calls[-1] == "stop" and len(robot.sent) == 4 and robot.calls.count("reset") == 1
    logged = [float(row["motor.cmd"]) for row in rows_of(tmp_path / "000-left.csv")]
    assert logged[:4] == robot.sent
    (trial,) = Deployment.load(tmp_path).trials
    assert trial.stopped and trial.success is False
    robot.released.set()


def test_a_command_that_arrives_after_the_stop_is_stopped_too(tmp_path):
    robot = Paper("hang in send")
    with pytest.raises(RobotStopped):
        deploy(robot, tmp_path, safety=Safety(timeout=0.5))
    robot.released.set()
    deadline = time.monotonic() + 10
    while robot.calls[-2:] != ["send", "stop"] and time.monotonic() < deadline:
        time.sleep(0.01)
    assert robot.calls[-2:] == ["send", "stop"]


@pytest.mark.parametrize(
    ("law", "fault", "message"),
    [
        (lambda *_: 1 / 0, None, "ZeroDivisionError"),
        (lambda *_: np.nan, None, "not finite"),
        (lambda *_: 0, "deaf", "MAY STILL BE MOVING.*no answer"),
    ],
)
def test_faults_of_the_policy_and_of_stop_itself(law, fault, message, tmp_path):
    robot = Paper(fault)
    with pytest.raises(RobotStopped, match=message):
        deploy(robot, tmp_path, steering(law))
    assert robot.calls[-1] == "stop" and not any(robot.sent)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_the_robot_before_it_ends_the_process(name, tmp_path):
    job = f"""
import signal, sys, crossgap, drivers
signal.signal(signal.SIGINT, signal.default_int_handler)
class Loud(drivers.Paper):
    def stop(self): print("stopped after", len(self.sent), flush=True)
crossgap.deploy_policy(drivers.steering(), Loud({name!r}), out=sys.argv[1], safety=drivers.PATIENT)
"""
    command = [sys.executable, "-c", job, tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == -signal.Signals[name]
    assert done.stdout.startswith("stopped after 4")
    assert len(rows_of(tmp_path / "000-left.csv")) == 4
    assert name in Deployment.load(tmp_path).trials[0].stopped


def test_a_dry_run_only_reads(tmp_path):
    robot = Paper()
    assert deploy(robot, tmp_path, dry_run=True).summary is None
    assert set(robot.calls) == {"read"}
    assert "motor.unsent" in rows_of(tmp_path / "000-left.csv")[0]


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"commands": ("torque",)}, {}, "takes the commands torque, but would be sent motor"),
        ({"commands": "motor"}, {}, "must list the names"),
        ({"fault": "lost", "at": 0}, {}, "must also give rail.pos"),
        ({"read": lambda: {"rail.pos": 0, "speed": 0}}, {}, "needs rail.vel"),
        ({}, {"goals": ["up"]}, "unknown goal 'up'"),
        ({}, {"safety": Safety(bounds={"rail.poss": (0, 1)})}, "did you mean 'rail.pos'"),
        ({}, {"safety": Safety(commands={"moter": {"rate": 1}})}, "did you mean 'motor'"),
    ],
)
def test_wrong_names_are_refused_before_anything_moves(changes, options, message, tmp_path):
    """Pitfall 20."""
    robot = Paper()
    vars(robot).update(changes)
    with pytest.raises(CrossgapError, match=message):
        deploy(robot, tmp_path / "logs", **options)
    assert set(robot.calls) <= {"read"} and not (tmp_path / "logs").exists()


def test_a_safety_file_narrows_the_range_and_the_rate(tmp_path):
    rules = "timeout = 5\n[commands]\nmotor = { range = [-9, 0.5], rate = 10 }\n"
    (tmp_path / "safety.toml").write_text(rules + "[bounds]\nrail.pos = [-inf, inf]")
    robot, policy = Paper("bound"), steering(lambda *_: 7)
    result = deploy(robot, tmp_path / "logs", policy, safety=tmp_path / "safety.toml", goals="left")
    assert robot.sent == pytest.approx([0.2, 0.4] + [0.5] * 8)
    assert Deployment.load(tmp_path / "logs") == result and result.trials[0].limited_steps == 10


@given(st.lists(st.floats(-1e9, 1e9), max_size=20), st.floats(0.1, 200))
def test_no_command_leaves_its_range_or_rate(wanted, rate):
    rules, previous = Rules(steering(rate=rate).metadata, Safety()), np.zeros(1)
    for value in wanted:
        command = rules.limited(np.array([value]), previous)
        assert abs(command) <= 1 and abs(command - previous) <= rate * PERIOD + 1e-12
        previous = command


def test_each_time_stamp_is_watched_and_without_one_the_readings_are():
    stamped, plain = Freshness(), Freshness()
    for now in (0, 1, 2):
        oldest = stamped.oldest({"time": now, "camera.time": min(now, 1), "x": 0}, now)
        assert plain.oldest({"x": min(now, 1), "y": 0}, now)[0] == max(now - 1, 0)
    assert oldest == (1, "camera.time")


def test_a_slow_step_is_counted_and_the_ticks_stay_where_they_were(tmp_path):
    class Slow(Paper):
        def send(self, command):
            super().send(command)
            time.sleep(2.5 * PERIOD * (len(self.sent) == 3))

    (trial,) = deploy(Slow(), tmp_path, goals="left").trials
    elapsed = np.array([float(row["elapsed"]) for row in rows_of(tmp_path / trial.log)])
    assert trial.missed_deadlines >= 1 and elapsed[3] >= 5 * PERIOD  # no burst to catch up
    assert (np.diff(elapsed // PERIOD) >= 0).all() and elapsed[-1] >= 12 * PERIOD


def test_score_supplies_the_reward(tmp_path):
    class Judged(Paper):
        def score(self, trial):
            return trial["rail.pos"][0]

    assert [trial.total_reward for trial in deploy(Judged, tmp_path).trials] == [-0.8, 0.8]
    with pytest.raises(CrossgapError, match="not an empty folder"):
        deploy(Judged, tmp_path)


@pytest.mark.parametrize("size", [2, 3])
def test_the_observation_may_come_whole(size, tmp_path):
    class Whole(Paper):
        def read(self):
            return {"rail.pos": 0, "observation": [self.position, 0, 0][:size], "time": time.time()}

    if size == 2:
        deploy(robot := Whole(), tmp_path, goals="right")
        assert robot.sent[:2] == pytest.approx([-0.8, -0.4])
    else:
        with pytest.raises(CrossgapError, match=r"shape \(3,\), but the policy takes 2"):
            deploy(Whole(), tmp_path)
