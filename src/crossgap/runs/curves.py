"""Learning curves as a TensorBoard event file."""

from collections.abc import Sequence
from pathlib import Path

from tensorboardX.proto.event_pb2 import Event
from tensorboardX.proto.summary_pb2 import Summary
from tensorboardX.record_writer import RecordWriter

from crossgap.files import write_whole
from crossgap.learn.progress import Metrics

_NOT_PLOTTED = {"stage", "steps", "seconds", "cpu_seconds"}


def write_curves(folder: Path, history: Sequence[Metrics]) -> None:
    """Write the whole history anew, so that a resumed run shows no step twice.

    The file only grows between writes, which lets a running TensorBoard follow it.
    """
    events = [Event(file_version="brain.Event:2")]
    for metrics in history:
        scalars = metrics.model_dump(exclude=_NOT_PLOTTED, exclude_none=True)
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        summary = Summary(value=values)
        events.append(Event(step=metrics.steps, wall_time=metrics.seconds, summary=summary))

    def write(path: Path) -> None:
        writer = RecordWriter(str(path))
        for event in events:
            writer.write(event.SerializeToString())
        writer.close()

    folder.mkdir(exist_ok=True)
    write_whole(folder / "events.out.tfevents.crossgap", write)
