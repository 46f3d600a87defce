"""Writing clips as a video file."""

import io
from collections.abc import Sequence
from pathlib import Path

import imageio_ffmpeg

from crossgap.errors import lookup
from crossgap.files import write_whole
from crossgap.report.drawing import ASPECT, Painter, sketch_frames
from crossgap.report.motion import Clip

_MOST_ANIMATION_FRAMES = 100


def write_video(clips: Sequence[Clip], path: Path, paint: Painter = sketch_frames) -> None:
    """Write the clips one after another, in real time, as .mp4 or .gif."""
    write = lookup("video type", path.suffix.lower(), {".mp4": _write_mp4, ".gif": _write_gif})
    write_whole(path, lambda partial: write(clips, partial, paint))


def animation(clips: Sequence[Clip], width: int = 400, paint: Painter = sketch_frames) -> bytes:
    """A looping GIF in real time, with fewer frames a second if it is long."""
    longest = max(clip.duration for clip in clips)
    milliseconds = max(50, 10 * round(100 * longest / _MOST_ANIMATION_FRAMES))
    first, *rest = (frame for clip in clips for frame in paint(clip, 1000 / milliseconds, width))
    buffer = io.BytesIO()
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
    return buffer.getvalue()


def _write_gif(clips: Sequence[Clip], path: Path, paint: Painter) -> None:
    path.write_bytes(animation(clips, 640, paint))


def _write_mp4(clips: Sequence[Clip], path: Path, paint: Painter) -> None:
    rate, size = 30, (960, round(960 / ASPECT))
    writer = imageio_ffmpeg.write_frames(
        path.resolve(), size, fps=rate, output_params=["-f", "mp4"]
    )
    writer.send(None)
    try:
        for clip in clips:
            for frame in paint(clip, rate, size[0]):
                writer.send(frame.tobytes())
    finally:
        writer.close()
