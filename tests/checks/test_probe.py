import pytest
from toys import SWING_UP, Cart, task_for

import crossgap
from crossgap import Regime, scaled, uniform

FOOT = """
<mujoco>
  <worldbody>
    <geom name="floor" type="plane" size="1 1 .1" friction="1" {floor}/>
    <body pos="0 0 .049">
      <joint name="x" type="slide" axis="1 0 0"/><joint name="z" type="slide"/>
      <geom name="foot" type="box" size=".05 .05 .05"/>
    </body>
    <geom name="far" size=".1" pos="0 5 5"/>
  </worldbody>
  <actuator><motor joint="x" ctrlrange="-30 30"/></actuator>
</mujoco>
"""


def only_finding(task, name, spread, physics="reference"):
    (finding,) = crossgap.check(task, Regime(parameters={name: spread}), physics).findings
    return finding


@pytest.mark.parametrize(
    ("floor", "name", "spread", "status", "reason"),
    [
        ("", "geom.foot.friction", uniform(0, 0.9), "no effect", "'floor' masks it below 1"),
        ("", "geom.foot.friction", uniform(0, 2), "masked", "'floor' masks it below 1"),
        ("", "geom.foot.friction", uniform(1, 2), "ok", ""),
        ('priority="1"', "geom.foot.friction", uniform(1, 2), "no effect", "higher priority"),
        ("", "geom.foot.spin_friction", uniform(1, 2), "no effect", "condim 3"),
        ("", "geom.far.friction", uniform(1, 2), "no effect", "touched nothing"),
        ("", "joint.x.damping", scaled(1, 2), "no effect", "value in the model is 0"),
    ],
)
def test_masked_friction_is_explained(tmp_path, floor, name, spread, status, reason):
    """Pitfall 1."""
    finding = only_finding(task_for(tmp_path, FOOT.format(floor=floor)), name, spread)
    assert finding.status == status
    assert reason in finding.reason


def test_friction_that_varies_as_one_is_not_called_masked(tmp_path):
    report = crossgap.check(task_for(tmp_path, FOOT.format(floor="")), "dr")
    statuses = {finding.parameter: finding.status for finding in report.findings}
    assert statuses["geom.foot.friction"] == statuses["geom.floor.friction"] == "ok"


def test_instability_names_the_parameter_and_its_end():
    report = crossgap.check(Cart, Regime(parameters={"joint.rail.stiffness": uniform(0, 1e7)}))
    assert not report.stable
    assert report.findings[0].status == "unstable"
    assert "at the high end" in report.findings[0].reason


def test_the_tutorials_suggested_ranges_all_act():
    report = crossgap.check(SWING_UP)
    assert report.stable
    assert len(report.findings) > 20
    assert {finding.status for finding in report.findings} == {"ok"}


def test_what_coarse_physics_leaves_out_is_reported():
    assert only_finding("reach", "servo.j1.ki", scaled(0.5, 2)).status == "ok"
    assert (
        "inside the engine" in only_finding("reach", "servo.j1.ki", scaled(0.5, 2), "coarse").reason
    )
