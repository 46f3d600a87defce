"""Launching contenders."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[1]
EXAMPLES = {
    "swing-up": f"{BENCHMARKS.parent}/examples/double_pendulum/swing_up.py:SwingUp",
    "hopper": f"{BENCHMARKS.parent}/examples/hopper/hop.py:Hop",
}


def race(contender, task, regime, seed, cap, options=None, cache=None, known_steps=None):
    """Seconds and steps to success, and whether it was reached before `cap` seconds.

    `cache` is a folder for JAX's compilation cache; None compiles from cold.
    """
    job = {"contender": contender, "task": EXAMPLES.get(task, task), "regime": regime}
    job |= {"seed": seed, "cap": cap, "options": options or {}, "known_steps": known_steps}
    environment = {k: v for k, v in os.environ.items() if k != "JAX_COMPILATION_CACHE_DIR"}
    if cache:
        environment["JAX_COMPILATION_CACHE_DIR"] = str(cache)
        environment["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
    command = [sys.executable, "-m", "race.contender", json.dumps(job | {"started": time.time()})]
    done = subprocess.run(command, cwd=BENCHMARKS, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{contender} failed on {task} under {regime}:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])
