"""Fits to logs that plain MuJoCo made with known values."""

import numpy as np
import pytest
from rigs import DELAY, TRUE, drive, pendulum, real, saved, solved

from crossgap import CrossgapError
from crossgap.calibrate.calibration import load_problem

SERVO = '<position name="motor" joint="hinge" kp="KP" ctrlrange="-2 2" {}/>'
JOINT = {f"joint.hinge.{kind}": {} for kind in TRUE} | {"action.delay": {}}


@pytest.fixture
def guess(tmp_path):
    return saved(tmp_path, "guess.xml", pendulum())


def assert_recovered(values, rel=0.02):
    assert {kind: values[f"joint.hinge.{kind}"] for kind in TRUE} == pytest.approx(TRUE, rel=rel)
    assert values["action.delay"] == pytest.approx(DELAY, rel=rel)


def test_no_config_recovers_every_joint_value_from_zero(guess, tmp_path):
    """Pitfall 24: all four start on their lower bound."""
    _, values, status = solved(guess, saved(tmp_path, "log.csv", drive(real())))
    assert_recovered(values, 1e-3)
    assert set(status.values()) == {"identified"}


def test_a_step_in_the_first_row_is_not_taken_to_have_acted_before(guess, tmp_path):
    log = saved(tmp_path, "log.csv", drive(real(), seconds=2, step=1.0))
    assert_recovered(solved(guess, log)[1], 1e-3)


def test_noisy_positions_at_uneven_times_are_enough(guess, tmp_path):
    columns = drive(real(), seconds=10, noise=(5e-4, 0))
    del columns["hinge.vel"]
    kept = np.random.default_rng(0).random(1000) > 0.05
    uneven = {name: column[kept] for name, column in columns.items()}
    assert_recovered(solved(guess, saved(tmp_path, "log.csv", uneven))[1], 0.15)


def test_differential_evolution_finds_the_same_values(guess, tmp_path):
    bounds = {name: {"range": (0, 0.3 if "joint" in name else 0.05)} for name in JOINT}
    log = saved(tmp_path, "log.csv", drive(real(), seconds=2))
    problem, seen = load_problem(guess, log, threads=1, optimizer="de", parameters=bounds), []
    x = problem.solve(seen.append)[0]
    for point, rel in ((seen[-1], 0.15), (x, 1e-3)):  # before and after the local search
        assert_recovered(dict(zip(JOINT, problem.unknowns.values(point), strict=True)), rel)


def test_a_pendulum_that_was_let_go_needs_no_actuator(tmp_path):
    columns = drive(pendulum('damping="0.03"', actuator=""), start=1.0)
    del columns["motor.cmd"]
    guess = saved(tmp_path, "guess.xml", pendulum(actuator=""))
    values = solved(guess, saved(tmp_path, "log.csv", columns))[1]
    assert values["joint.hinge.damping"] == pytest.approx(0.03, rel=0.01)


def test_an_actuator_with_its_own_lag_is_run_up_to_each_window(tmp_path):
    lagging = '<general name="motor" joint="hinge" dyntype="filterexact" dynprm="0.05" {}/>'
    guess = saved(
        tmp_path, "guess.xml", pendulum(actuator=lagging, delay='delay="0.005" nsample="1"')
    )
    assert_recovered(solved(guess, saved(tmp_path, "log.csv", drive(real(actuator=lagging))))[1])


def test_gains_that_differ_per_log_and_a_servo_that_goes_limp(tmp_path):
    """Pitfall 25."""
    guess = saved(tmp_path, "guess.xml", pendulum(actuator=SERVO.replace("KP", "5")))
    logs = []
    for gain in (2, 8, 4):
        columns = drive(real(actuator=SERVO.replace("KP", str(gain))), 4, gain, off_after=3.1)
        logs.append(
            saved(tmp_path, f"kp{gain}.csv", columns | {"motor.off": columns["time"] >= 3.1})
        )
    known = {f"kp{gain}": {"actuator.motor.kp": gain} for gain in (2, 8, 4)}
    config = "model = 'guess.xml'\n" + "".join(
        f"[logs.{name}]\nactuator.motor.kp = {table['actuator.motor.kp']}\n"
        for name, table in known.items()
    )
    problem, values, _ = solved(saved(tmp_path, "calibrate.toml", config), logs)
    assert_recovered(values)
    assert set(problem.windows.log[problem.held]) == {2}

    choices = JOINT | {"actuator.motor.kp": {"per_log": True}}
    problem = load_problem(guess, logs, threads=1, parameters=choices, hold_out="parts")
    assert problem.unknowns.values(problem.solve()[0])[-3:] == pytest.approx([2, 8, 4], rel=0.02)


def test_torque_scale_and_encoder_offset(guess, tmp_path):
    weak = '<motor name="motor" joint="hinge" gear="0.7" {}/>'
    log = saved(tmp_path, "log.csv", drive(real(actuator=weak, joint=' ref="0.04"')))
    choices = JOINT | {"actuator.motor.strength": {}, "joint.hinge.offset": {}}
    values = solved(guess, log, parameters=choices)[1]
    assert values["actuator.motor.strength"] == pytest.approx(0.7, rel=0.01)
    assert values["joint.hinge.offset"] == pytest.approx(0.04, rel=0.01)


def test_what_the_logs_leave_open_is_named_and_stays_near_the_model(tmp_path):
    """Pitfall 24: only the sum of armature and inertia acts."""
    guess = saved(tmp_path, "guess.xml", pendulum('armature="0.015"'))
    log = saved(tmp_path, "log.csv", drive(real(), noise=(1e-4, 1e-3)))
    choices = JOINT | {"body.*.inertia": {"elements": [1]}, "body.*.com": {"elements": [1]}}
    _, values, status = solved(guess, log, parameters=choices)
    assert status["joint.hinge.armature"] == status["body.arm.inertia"] == "confounded"
    assert values["joint.hinge.armature"] + values["body.arm.inertia"] == pytest.approx(0.03, 0.01)
    assert 0.01 <= values["body.arm.inertia"] <= 0.015
    assert (status["body.arm.com"], values["body.arm.com"]) == ("no effect", 0)

    choices["body.*.inertia"]["prior"] = 1e-6
    values = solved(guess, log, parameters=choices)[1]
    assert values["joint.hinge.armature"] == pytest.approx(0.02, rel=0.01)


def test_a_bound_that_is_hit_is_named(guess, tmp_path):
    choices = JOINT | {"joint.hinge.damping": {"range": (0, 0.1)}}
    _, values, status = solved(guess, saved(tmp_path, "log.csv", drive(real())), parameters=choices)
    assert values["joint.hinge.damping"] == pytest.approx(0.1)
    assert status["joint.hinge.damping"] == "at bound"


def test_a_named_parameter_that_never_reaches_the_motion_is_an_error(tmp_path):
    """Pitfall 23."""
    guess = saved(tmp_path, "guess.xml", pendulum(body='<geom name="bob" size="0.02"/>'))
    log = saved(tmp_path, "log.csv", drive(real(), seconds=2))
    with pytest.raises(CrossgapError, match=r"^geom\.bob\.friction: no effect"):
        solved(guess, log, parameters=JOINT | {"geom.bob.friction": {}})


def test_restarts_leave_a_false_minimum(tmp_path):
    """Pitfall 24: over long windows, a wrong resonance gives no useful slope."""
    truth = pendulum('stiffness="30"', actuator="")
    columns = drive(truth, seconds=6, start=0.3)
    del columns["motor.cmd"]
    guess = saved(tmp_path, "guess.xml", pendulum('stiffness="12"', actuator=""))
    log, choices = saved(tmp_path, "log.csv", columns), {"*.stiffness": {"range": (5, 60)}}

    def stiffness(restarts):
        values = solved(guess, log, parameters=choices, window=1.0, restarts=restarts)[1]
        return values["joint.hinge.stiffness"]

    assert stiffness(0) != pytest.approx(30, rel=0.1)
    assert stiffness(20) == pytest.approx(30, rel=1e-3)


def test_held_out_logs_never_move_the_fit(guess, tmp_path):
    """Pitfall 25."""
    logs = [saved(tmp_path, f"{seed}.csv", drive(real(), 2, seed)) for seed in range(3)]
    before = solved(guess, logs)[1]
    saved(tmp_path, "2.csv", drive(pendulum('damping="0.5"'), 2, 9))
    assert solved(guess, logs)[1] == pytest.approx(before, rel=1e-9)


def test_a_candidate_that_blows_up_is_a_failure_and_not_data(tmp_path):
    servo = SERVO.replace("KP", "5").replace("<position", '<position kv="0.1"')
    guess = saved(tmp_path, "guess.xml", pendulum(actuator=servo))
    log = saved(tmp_path, "log.csv", drive(real(actuator=servo), seconds=2))
    choices = {"actuator.motor.kv": {"range": (0, 500)}}
    objective = load_problem(guess, log, threads=1, parameters=choices).objective()
    points = objective.unknowns.point(np.array([[0.1], [10.0], [400.0]]))
    objective.reweigh(points[0])
    assert np.isnan(objective.errors(points)).all(axis=1).tolist() == [False, False, True]
    costs = np.sum(objective.misfits(points) ** 2, axis=1)
    assert costs[0] < costs[1] < costs[2]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("", "either model"),
        ("model = 'gone.xml'", "there is no model file"),
        ("model = 'guess.xml'\nwindo = 1", "nearest are window"),
        ("model = 'guess.xml'\nwindow = 30", "too short to hold part of it out"),
        ("model = 'guess.xml'\n[parameters]\n'joint.hing.damping' = {}", "joint.hinge.damping"),
        ("model = 'guess.xml'\n[parameters]\njoint.hinge.damping = [2, 1]", "from low to high"),
        ("model = 'guess.xml'\n[parameters]\n'*.damping' = [-2, 1]", "cannot be fitted between"),
        ("model = 'guess.xml'\n[parameters]\n'*.torque' = {}", "is random"),
        ("model = 'guess.xml'\n[columns]\nhinge.pos = 'q'", "log.csv.*unknown column 'q'"),
        ("model = 'guess.xml'\n[columns]\n'hing.pos' = 'q'", "unknown signal 'hing.pos'"),
        ("model = 'guess.xml'\n[columns]\nhinge.pos = { unit = 'mm' }", "unknown unit 'mm'"),
        ("model = 'guess.xml'\n[logs.other]\nbody.arm.mass = 2", "unknown log 'other'"),
        ("model = 'guess.xml'\n[logs.log]\nbody.arm.mass = -2", "must be above 0"),
    ],
)
def test_a_wrong_config_is_explained(config, message, guess, tmp_path):
    log = saved(tmp_path, "log.csv", drive(real(), seconds=2))
    with pytest.raises(CrossgapError, match=message):
        load_problem(saved(tmp_path, "calibrate.toml", config), log)


def test_a_tendons_friction_is_told_from_a_joints(tmp_path):
    def with_tendon(friction):
        sites = {"world": '<site name="a" pos="0 0 9"/>', "body": '<site name="b" pos="0 0 -.2"/>'}
        tendon = f'<spatial name="t" frictionloss="{friction}"><site site="a"/><site site="b"/>'
        xml = pendulum('frictionloss="0.05"', **sites)
        return xml.replace("<actuator>", f"<tendon>{tendon}</spatial></tendon><actuator>")

    guess, log = (
        saved(tmp_path, "a.xml", with_tendon(0.3)),
        drive(with_tendon(1), noise=(1e-3, 0.01)),
    )
    choices = {"tendon.t.frictionloss": {}, "joint.hinge.frictionloss": {}}
    values = solved(guess, saved(tmp_path, "log.csv", log), parameters=choices)[1]
    assert list(values.values()) == pytest.approx([1, 0.05], rel=0.15)
