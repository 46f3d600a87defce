"""A study's wall time with one worker on one core, and with two workers on two (Linux)."""

import os
import tempfile
import time

import crossgap
from crossgap.study.design import Design

DESIGN = Design(tasks=("reach", "slide"), regimes="rfi", seeds=4)


def seconds(cores):
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        crossgap.run_study(DESIGN, out=out)
        return time.perf_counter() - start


if __name__ == "__main__":
    cores = sorted(os.sched_getaffinity(0))
    one, two = seconds(cores[:1]), seconds(cores[:2])
    print(f"one worker {one:.0f} s, two workers {two:.0f} s: {one / two:.2f}×")
