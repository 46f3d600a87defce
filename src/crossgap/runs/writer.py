"""The only writer of a run folder."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.files import PARTIAL, write_text
from crossgap.learn.progress import Metrics
from crossgap.learn.store import Store
from crossgap.runs.config import FORMAT_VERSION, RunConfig
from crossgap.runs.curves import write_curves
from crossgap.runs.files import read_arrays, write_arrays
from crossgap.runs.run import CHECKPOINT, CONFIG, METRICS, POLICY

_LOCK = ".lock"


@contextlib.contextmanager
def locked(folder: Path, marker: str = CONFIG, kind: str = "run") -> Iterator[None]:
    """Create the folder if need be, and keep other processes from writing it.

    A folder that is not empty must hold the file `marker`. The operating system frees the lock
    when a process dies.
    """
    if folder.exists() and not (folder / marker).exists():
        if not folder.is_dir():
            raise CrossgapError(f"{folder} is a file; give a new folder for the {kind}")
        if {path.name for path in folder.iterdir()} - {_LOCK, marker + PARTIAL}:
            raise CrossgapError(f"{folder} is not a {kind} and is not empty; give a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise CrossgapError(f"another process is training {folder}") from None
    try:
        yield
    finally:
        lock.release()


class RunWriter(Store):
    """Stores what the training loop produces. Call `start` inside `locked` before any saving."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def start(self, config: RunConfig) -> None:
        """Make the folder a run, if it is not one yet."""
        for leftover in self._folder.glob(".tmp??????"):  # from safetensors, in a killed process
            leftover.unlink()
        if not (self._folder / CONFIG).exists():
            write_text(self._folder / CONFIG, config.model_dump_json(indent=2) + "\n")

    def load_checkpoint(self) -> tuple[dict[str, Array], dict[str, Any]] | None:
        if not (self._folder / CHECKPOINT).exists():
            return None
        try:
            return read_arrays(self._folder / CHECKPOINT)
        except CrossgapError as error:
            raise CrossgapError(f"{error}; delete it to train again from the start") from None

    def save_checkpoint(self, arrays: Mapping[str, Array], notes: Mapping[str, Any]) -> None:
        self._write_arrays(CHECKPOINT, arrays, notes)

    def save_metrics(self, history: Sequence[Metrics]) -> None:
        write_text(self._folder / METRICS, "".join(f"{m.model_dump_json()}\n" for m in history))
        write_curves(self._folder / "tensorboard", history)

    def save_policy(self, weights: Mapping[str, Array], steps: int, finished: bool) -> None:
        self._write_arrays(POLICY, weights, {"steps": steps, "finished": finished})
        if finished:
            for name in (CHECKPOINT, CHECKPOINT + PARTIAL):
                (self._folder / name).unlink(missing_ok=True)

    def save_blow_up(
        self, number: int, arrays: Mapping[str, Array], notes: Mapping[str, Any]
    ) -> Path:
        (self._folder / "blow_ups").mkdir(exist_ok=True)
        return self._write_arrays(f"blow_ups/{number}.safetensors", arrays, notes)

    def _write_arrays(
        self, name: str, arrays: Mapping[str, Array], notes: Mapping[str, Any]
    ) -> Path:
        write_arrays(self._folder / name, arrays, {"format_version": FORMAT_VERSION, **notes})
        return self._folder / name
