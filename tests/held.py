"""A task whose workers wait part-way through training, so that a test can kill them there."""

import itertools
import os
import sys
import time
from pathlib import Path

import toys

from crossgap.learn import loop

_calls = itertools.count()
_HOLD = os.environ.get("HOLD") if "crossgap.cli.worker" in sys.orig_argv else None
if _HOLD:
    loop.CHECKPOINT_SECONDS, loop.CHECKPOINT_SHARE = 0, 1e9


class Cart(toys.Cart):
    """While the folder `$HOLD` exists, a worker leaves its process id there and waits."""

    def score(self, scene, command):
        if _HOLD and next(_calls) == 140 and Path(_HOLD).exists():
            Path(_HOLD, str(os.getpid())).touch()
            while Path(_HOLD).exists():
                time.sleep(0.01)
        return super().score(scene, command)


def waiting(hold, out, count):
    """The ids of `count` held workers, once a checkpoint of each has reached the study `out`."""
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        workers = {int(path.name) for path in hold.iterdir()}
        if len(workers) == len(list(out.glob("runs/*/checkpoint.safetensors"))) == count:
            return workers
        time.sleep(0.01)
    raise TimeoutError(f"{count} workers were never held")
