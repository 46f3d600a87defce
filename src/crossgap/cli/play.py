"""`crossgap play`."""

from pathlib import Path
from typing import Annotated

import typer

from crossgap.cli.options import EpisodeSeed, MovedTask, OtherRegime, RunFolder


def play(
    run: RunFolder,
    video: Annotated[
        Path | None, typer.Option(help="Write this .mp4 or .gif instead of opening the viewer.")
    ] = None,
    opengl: Annotated[
        bool, typer.Option("--opengl", help="Render the video with MuJoCo instead of sketching it.")
    ] = False,
    seed: EpisodeSeed = 0,
    regime: OtherRegime = None,
    task: MovedTask = None,
) -> None:
    """Watch one episode for each goal in the MuJoCo viewer, or write them as a video."""
    from crossgap.report.drawing import opengl_frames, sketch_frames
    from crossgap.report.motion import record_motion
    from crossgap.report.video import write_video
    from crossgap.report.viewer import open_viewer, require_display
    from crossgap.runs.run import Run

    opened = Run(run, task)
    if video is None:
        require_display()
    clips = record_motion(opened, trials=1, seed=seed, regime=regime).clips()
    if video is None:
        open_viewer(clips)
    else:
        write_video(clips, video, opengl_frames if opengl else sketch_frames)
        print(video)
