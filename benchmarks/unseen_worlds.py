"""Target worlds that no choice was made on: seeded mixes of the built-in worlds' effects."""

import numpy as np

from crossgap.evaluate.worlds.effects import Effects
from crossgap.evaluate.worlds.world import TARGETS, World

COUNT = 10


def unseen_worlds():
    """Each effect is there half the time, at a third to all of its size in `severe`.

    That makes them as harsh on average as the built-in six.
    """
    rng, worlds = np.random.default_rng(2027), []
    for number in range(COUNT):
        sizes = {}
        for effect, severe in TARGETS["severe"].items():
            share, sign = rng.uniform(1 / 3, 1) * rng.integers(2), rng.choice([-1, 1])
            if effect == "tool_width":
                sizes[effect] = 1 + sign * share * (1 - severe)
            else:
                sizes[effect] = share * severe * (sign if effect == "tilt" else 1)
        worlds.append(World(name=f"mix-{number}", effects=Effects(**sizes), noisy=True))
    return worlds
