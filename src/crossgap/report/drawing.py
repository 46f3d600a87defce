"""Turning clips into pictures, with or without OpenGL."""

from collections.abc import Callable, Iterable, Iterator

import mujoco
import numpy as np
from PIL import Image, ImageDraw

from crossgap.errors import CrossgapError
from crossgap.report.motion import Clip
from crossgap.report.shapes import ASPECT, Polygon, Sketcher

Painter = Callable[[Clip, float, int], Iterator[Image.Image]]
"""(clip, pictures a simulated second, width in pixels) to pictures."""
_OVERSAMPLING = 2


def sketch(polygons: Iterable[Polygon], width: int) -> Image.Image:
    """Paint polygons in order, each with a darker outline."""
    scale = width * _OVERSAMPLING
    picture = Image.new("RGB", (scale, round(scale / ASPECT)), "white")
    pen = ImageDraw.Draw(picture, "RGBA")
    for polygon in polygons:
        corners = (polygon.corners * scale).ravel().tolist()
        red, green, blue, alpha = np.round(255 * polygon.rgba.clip(0, 1)).astype(int).tolist()
        pen.polygon(corners, (red, green, blue, alpha))
        pen.line(corners + corners[:2], (red // 2, green // 2, blue // 2, alpha), _OVERSAMPLING)
    return picture.reduce(_OVERSAMPLING)


def sketch_frames(clip: Clip, rate: float, width: int) -> Iterator[Image.Image]:
    """A `Painter` that needs no display and no OpenGL."""
    sketcher = Sketcher(clip.model, clip.frames(1 / clip.period))
    for index, data in enumerate(clip.frames(rate)):
        picture = sketch(sketcher.polygons(data), width)
        yield _captioned(picture, clip, index / rate, "black")


def opengl_frames(clip: Clip, rate: float, width: int) -> Iterator[Image.Image]:
    """A `Painter` that uses MuJoCo's renderer, with the model's meshes, textures and lights."""
    height, buffer = round(width / ASPECT), clip.model.vis.global_
    buffer.offwidth, buffer.offheight = width, height
    try:
        renderer = mujoco.Renderer(clip.model, height, width)
    except (mujoco.FatalError, AttributeError, RuntimeError) as error:
        raise CrossgapError(
            f"OpenGL is not available ({error}); with no display, set MUJOCO_GL=egl or osmesa"
        ) from None
    with renderer:
        for index, data in enumerate(clip.frames(rate)):
            renderer.update_scene(data)
            yield _captioned(Image.fromarray(renderer.render()), clip, index / rate, "white")


def _captioned(picture: Image.Image, clip: Clip, seconds: float, colour: str) -> Image.Image:
    corner, size = (0.03 * picture.width, 0.02 * picture.width), 0.035 * picture.width
    ImageDraw.Draw(picture).text(corner, f"{clip.goal}   {seconds:.1f} s", colour, font_size=size)
    return picture
