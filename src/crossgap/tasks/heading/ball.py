"""The ball's bounce and flight. Points are (simulations, 2): x and z, in metres."""

import numpy as np

from crossgap.arrays import Array

GRAVITY = np.array([0.0, -9.81])
_RATIOS = np.linspace(0.999, 0, 200)
# A contact cannot pull, so its force ends before the overlap does: the textbook formula for a
# damped oscillator would bounce too much.
_RESTITUTIONS = np.exp(-2 * _RATIOS * np.arccos(_RATIOS) / np.sqrt(1 - _RATIOS**2))
_TIMES = np.linspace(0, 2, 21)
_NEWTON_STEPS = 3


def contact_damping(restitution: Array, stiffness: float) -> Array:
    """MuJoCo's direct `solref` damping (1/s) that bounces with this restitution."""
    return 2 * np.sqrt(stiffness) * np.interp(restitution, _RESTITUTIONS, _RATIOS)


def launch_velocity(start: Array, end: Array, seconds: float) -> Array:
    """The velocity of a free flight from `start` that is at `end` after `seconds`."""
    return (end - start) / seconds - 0.5 * GRAVITY * seconds


def closest_approach(offset: Array, velocity: Array, earliest: float) -> tuple[Array, Array]:
    """How near (m) a free flight comes to a point, and when (s), from the time `earliest` on.

    `offset` is the ball's position now, less that point.
    """
    times = earliest + _TIMES[:, None, None]
    path = offset + (velocity + 0.5 * GRAVITY * times) * times
    time = times[np.vecdot(path, path).argmin(axis=0), 0]
    for _ in range(_NEWTON_STEPS):
        place, speed = offset + (velocity + 0.5 * GRAVITY * time) * time, velocity + GRAVITY * time
        curvature = np.maximum(np.vecdot(speed, speed) + place @ GRAVITY, 1e-9)
        change = (np.vecdot(place, speed) / curvature).clip(-_TIMES[1] / 2, _TIMES[1] / 2)
        time = np.maximum(time - change[:, None], earliest)
    place = offset + (velocity + 0.5 * GRAVITY * time) * time
    return np.sqrt(np.vecdot(place, place)), time[:, 0]
