import base64
import io
import re

import mujoco
import numpy as np
import pytest
from PIL import Image, ImageSequence
from toys import Cart

import crossgap
from crossgap.report.motion import record_motion
from crossgap.report.shapes import Sketcher


def test_the_page_holds_everything(cart_run, tmp_path):
    page = crossgap.write_report(cart_run, tmp_path / "page.html").read_text()
    assert all(cell in page for row in cart_run.evaluate().table()[1] for cell in row)
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    kinds = [source.split(";")[0] for source in sources]
    assert kinds == ["data:image/gif"] * 2 + ["data:image/svg+xml"] * 2
    animation = Image.open(io.BytesIO(base64.b64decode(sources[0].split(",")[1])))
    assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(animation)) == 3050


class Hostile(Cart):
    goals = ("<script>alert(1)</script> $\\nope$",)


@pytest.mark.filterwarnings("ignore:.*changed since training")
def test_names_stay_text(cart_run, tmp_path):
    page = crossgap.write_report(crossgap.Run(cart_run.path, Hostile), tmp_path / "a.html", 2)
    assert "&lt;script&gt;alert(1)" in page.read_text()
    assert "<script" not in page.read_text()


def test_clips_replay_the_scored_trials(cart_run):
    motion = record_motion(cart_run, 3, 0)
    positions = [data.qpos[0] for data in motion.clip(1, 2).frames(20)]
    np.testing.assert_allclose(np.abs(positions[2::2]), motion.trials.episodes.cost[:, 5])
    assert positions[1] == pytest.approx((positions[0] + positions[2]) / 2)


def test_sketches_agree_with_mujocos_camera():
    model = mujoco.MjModel.from_xml_string("""
    <mujoco>
      <visual><global azimuth="90" elevation="0"/></visual>
      <asset><mesh name="wedge" vertex="0 0 0 .1 0 0 0 .1 0 0 0 .1"/></asset>
      <worldbody>
        <body><joint/><geom size=".1" rgba="1 0 0 1"/></body>
        <body pos="1 2 .5"><joint/><geom type="mesh" mesh="wedge" rgba="0 1 0 1"/></body>
      </worldbody>
    </mujoco>""")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    far, near = Sketcher(model, [data]).polygons(data)  # seen from -y, with x to the right
    assert (far.rgba[1], near.rgba[0]) == (1, 1)
    diameter = np.ptp(near.corners[:, 0])
    offset = (far.corners.min(axis=0) - near.corners.min(axis=0)) / diameter * 0.2
    np.testing.assert_allclose(offset, [1.1, -0.5], atol=0.03)
