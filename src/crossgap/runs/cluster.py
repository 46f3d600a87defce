"""Running jobs on a Ray cluster whose nodes share no disk with this machine."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError
from crossgap.files import write_whole
from crossgap.runs.jobs import Job
from crossgap.runs.run import CHECKPOINT, CONFIG, POLICY, Run
from crossgap.runs.workers import ATTEMPTS, OnDone, Worker
from crossgap.runs.writer import locked
from crossgap.tasks.loading import BUILT_IN

Files = dict[str, bytes]
"""Contents by relative path."""

_TASK_SUFFIXES = {".py", ".xml", ".urdf", ".stl", ".obj", ".msh", ".png", ".skn", ".npy", ".npz"}
_LARGEST_TASK = 500_000_000
_SYNC_SECONDS = 0.5


def run_on_ray(jobs: Sequence[Job], on_done: OnDone, address: str) -> None:
    """Each job takes one CPU of the cluster, and sends its checkpoints back as it makes them.

    A job whose node dies goes on elsewhere from the last of those.
    """
    ray = _connect(address)
    remote = ray.remote(num_cpus=1, max_retries=0)(_work)
    shipped: dict[str, Any] = {}
    running: dict[Any, tuple[Job, int]] = {}

    def submit(job: Job, attempt: int) -> None:
        task = Run(job.folder).config.task.seen_from(job.folder, job.folder).name
        if task not in shipped:
            shipped[task] = ray.put(_task_files(task))
        job_there = job.model_copy(update={"task": task}).model_dump_json()
        running[remote.remote(job_there, _changed(job.folder, {}), shipped[task])] = job, attempt

    try:
        for job in jobs:
            submit(job, 1)
        while running:
            (stream,), _ = ray.wait(list(running))
            job, attempt = running[stream]
            try:
                files, ended, failure = ray.get(next(stream))
            except ray.exceptions.RayError as error:
                del running[stream]
                if attempt < ATTEMPTS:
                    submit(job, attempt + 1)
                else:
                    on_done(job, str(error).strip().rpartition("\n")[2])
                continue
            with locked(job.folder):
                _unpack(files, job.folder)
                if Run(job.folder).finished:
                    (job.folder / CHECKPOINT).unlink(missing_ok=True)
            if ended:
                del running[stream]
                on_done(job, failure)
    finally:
        ray.shutdown()


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise CrossgapError("--ray needs Ray: pip install 'crossgap[ray]'") from None
    if address != "auto" and ":" not in address:  # Ray would start a cluster of its own
        raise CrossgapError(f"a Ray address is HOST:PORT, or auto; not {address!r}")
    try:
        ray.init(address, logging_level="ERROR", log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise CrossgapError(f"cannot reach a Ray cluster at {address}: {error}") from None
    return ray


def _work(text: str, run: Files, task: Files) -> Iterator[tuple[Files, bool, str | None]]:
    """On a node. Yields the run's changed files, whether the job has ended, and why it failed."""
    with tempfile.TemporaryDirectory() as scratch:
        job, folder = Job.model_validate_json(text), Path(scratch, "run")
        _unpack(run, folder)
        _unpack(task, Path(scratch, "task"))
        source = str(Path(scratch, "task", Path(job.task or "").name)) if task else None
        sent: dict[str, int] = {}
        _changed(folder, sent)
        with Worker(job.model_copy(update={"folder": folder, "task": source})) as worker:
            while worker.running:
                time.sleep(_SYNC_SECONDS)
                if files := _changed(folder, sent):
                    yield files, False, None
            if worker.killed:
                raise CrossgapError(worker.failure())
            yield _changed(folder, sent), True, worker.failure()


def _changed(folder: Path, seen: dict[str, int]) -> Files:
    """A run's files that are newer than in `seen`, which is updated.

    The policy is read first and written last, since it marks the run as finished.
    """
    files = {}
    for path in sorted(folder.rglob("*"), key=lambda path: path.name != POLICY):
        name = path.relative_to(folder).as_posix()
        if path.is_dir() or path.name.startswith(".") or path.suffix == ".partial":
            continue
        try:
            if seen.get(name) != (stamp := path.stat().st_mtime_ns):
                files[name], seen[name] = path.read_bytes(), stamp
        except FileNotFoundError:  # a finished run has just dropped its checkpoint
            continue
    return dict(reversed(files.items()))


def _unpack(files: Files, folder: Path) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_whole(folder / name, lambda partial, data=data: partial.write_bytes(data))  # type: ignore[misc]


def _task_files(task: str) -> Files:
    """Code, models and assets under the task's folder, outside runs and environments."""
    if task in BUILT_IN:
        return {}
    root, paths = Path(task.rpartition(":")[0]).parent, []
    for folder, folders, names in os.walk(root):
        if folder != str(root) and {CONFIG, "pyvenv.cfg", "conda-meta"} & {*names, *folders}:
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [
            Path(folder, name) for name in names if Path(name).suffix.lower() in _TASK_SUFFIXES
        ]
    if sum(path.stat().st_size for path in paths) > _LARGEST_TASK:
        raise CrossgapError(
            f"the code and models under {root} exceed {_LARGEST_TASK:,} bytes; "
            "give the task a folder of its own"
        )
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
