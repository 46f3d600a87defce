"""The examples, on published logs of real robots. Errors are judged in plain MuJoCo."""

from pathlib import Path

import calibration_cases as cases
import mujoco
import numpy as np
import pytest

import crossgap

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason=f"the robots' logs are not in {DATA}")


def fitted(config, logs, out):
    crossgap.calibrate_model(config, logs, out)
    return mujoco.MjModel.from_xml_path(str(out / "model.xml"))


def test_the_double_pendulum_agrees_with_the_published_fit_and_beats_it_on_an_unseen_run(tmp_path):
    logs = sorted((DATA / "double_pendulum").glob("*.csv"))
    unseen = cases.pendulum_run(logs.pop(2))  # the hardest
    model = fitted(cases.PENDULUM / "calibrate.toml", logs, tmp_path)
    np.testing.assert_allclose(cases.combinations(model), [0.349, 0.111, 0.108], rtol=0.1)
    published = cases.published_pendulum(DATA / "double_pendulum")
    assert cases.window_error(model, *unseen) < cases.window_error(published, *unseen)


def test_the_xl330_at_two_gains_predicts_the_one_between(tmp_path):
    sources = sorted((DATA / "xl330").glob("kp*.json"))
    unseen = [path for path in sources if path.name.startswith("kp400")]
    cases.XL330["convert"]([path for path in sources if path not in unseen], tmp_path / "logs")
    model = fitted(tmp_path / "logs/calibrate.toml", tmp_path / "logs", tmp_path / "out")
    ours, theirs = (
        np.mean([cases.xl330_error(candidate, path) for path in unseen])
        for candidate in (model, cases.published_xl330(DATA / "xl330"))
    )
    assert ours < theirs


def test_ragged_errors_do_not_stall_the_fit_where_it_started(tmp_path):
    """Pitfall 23. Drawn hanging, the tendon has no lever, and its friction constraint is rigid."""
    xml = (cases.EXAMPLES / "xl330/xl330.xml").read_text()
    (tmp_path / "hanging.xml").write_text(xml.replace('euler="0 90 0"', "").replace('ref="90"', ""))
    cases.XL330["convert"](sorted((DATA / "xl330").glob("kp[18]*.json")), tmp_path / "logs")
    logs, model = tmp_path / "logs", str(tmp_path / "hanging.xml")
    result = crossgap.calibrate_model(logs / "calibrate.toml", logs, tmp_path / "out", model=model)
    assert result["tendon.load.frictionloss"].value > 1  # it starts at 0.5
