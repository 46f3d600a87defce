"""Replaying clips in MuJoCo's interactive viewer."""

import itertools
import os
import sys
import time
from collections.abc import Sequence

import mujoco

from crossgap.errors import CrossgapError
from crossgap.report.motion import Clip

_RATE = 60


def require_display() -> None:
    """Raise unless a window can be opened."""
    if sys.platform == "linux" and not (
        os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    ):
        raise CrossgapError(
            "there is no display for the viewer; write a video with --video FILE.mp4"
        )


def open_viewer(clips: Sequence[Clip]) -> None:
    """Loop through the clips in real time until the window is closed."""
    from mujoco import viewer

    model = clips[0].model
    shown = mujoco.MjData(model)
    try:
        window = viewer.launch_passive(model, shown, show_left_ui=False, show_right_ui=False)
    except RuntimeError as error:
        hint = "; run `mjpython -m crossgap play`" if sys.platform == "darwin" else ""
        raise CrossgapError(f"cannot open the viewer: {error}{hint}") from None
    with window:
        for data in (data for clip in itertools.cycle(clips) for data in clip.frames(_RATE)):
            if not window.is_running():
                return
            due = time.monotonic() + 1 / _RATE
            with window.lock():
                shown.qpos, shown.mocap_pos, shown.mocap_quat = (
                    data.qpos,
                    data.mocap_pos,
                    data.mocap_quat,
                )
                mujoco.mj_fwdPosition(model, shown)
            window.sync()
            time.sleep(max(0, due - time.monotonic()))
