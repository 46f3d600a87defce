"""Running jobs in processes on this machine."""

import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Self

import psutil

from crossgap.runs.jobs import Job

OnDone = Callable[[Job, str | None], object]
"""Called as each job ends, with the cause if it failed."""

ATTEMPTS = 3
_POLL_SECONDS = 0.05


class Worker:
    """One job in its own process, which saves and stops when this one closes it or dies."""

    def __init__(self, job: Job) -> None:
        self._errors = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "crossgap.cli.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            start_new_session=True,  # Ctrl-C reaches it once, through its input
        )
        assert self._process.stdin
        self._input = self._process.stdin
        self._input.write(job.model_dump_json().encode() + b"\n")
        self._input.flush()

    @property
    def running(self) -> bool:
        """Whether it has yet to end."""
        return self._process.poll() is None

    @property
    def killed(self) -> bool:
        """Whether a signal ended it, which is no fault of the job's."""
        return self._process.returncode < 0

    def failure(self) -> str | None:
        """Once it has ended, why it failed."""
        if self.killed:
            return f"its process was killed by signal {-self._process.returncode}"
        self._errors.seek(0)
        last = self._errors.read().strip().rpartition("\n")[2]
        return last.removeprefix("error: ") if self._process.returncode else None

    def stop(self) -> None:
        """Ask it to save and stop."""
        self._input.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._process.wait()
        self._errors.close()


def usable_cores() -> int:
    """The cores that this process may run on."""
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count()


def run_locally(jobs: Sequence[Job], on_done: OnDone, workers: int = 0) -> None:
    """Run `workers` jobs at a time, or one for each core. A killed job goes on in a new process."""
    waiting = deque((job, 1) for job in jobs)
    running: dict[Worker, tuple[Job, int]] = {}
    workers = workers or usable_cores()
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                job, attempt = waiting.popleft()
                running[Worker(job)] = job, attempt
            time.sleep(_POLL_SECONDS)
            for worker in [worker for worker in running if not worker.running]:
                job, attempt = running.pop(worker)
                with worker:
                    if worker.killed and attempt < ATTEMPTS:
                        waiting.appendleft((job, attempt + 1))
                    else:
                        on_done(job, worker.failure())
    finally:
        for worker in running:
            worker.stop()
        for worker in running:
            worker.__exit__()
