"""Tracing a policy to ONNX, and checking the result before it is written."""

import importlib.util
import warnings
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from crossgap.arrays import Array
from crossgap.errors import CrossgapError
from crossgap.evaluate.episodes import Episodes
from crossgap.export.description import command_step, rehearse
from crossgap.files import write_whole
from crossgap.learn.backend import start_jax
from crossgap.policy import Policy
from crossgap.runs.run import Run
from crossgap.runtime import onnx_file
from crossgap.runtime.metadata import Metadata
from crossgap.runtime.policy import STATE
from crossgap.runtime.policy import Policy as Exported

TOLERANCE = 1e-5
"""As a share of half a command's range."""

_OPSET = 21  # ONNX Runtime 1.18 and later


@dataclass(frozen=True)
class Export:
    """A file that was written.

    Attributes:
        steps: over how many control steps it was compared with the trained policy.
        difference: the largest there, as a share of half a command's range.
    """

    path: Path
    metadata: Metadata
    steps: int
    difference: float


def export_policy(run: Run | str | Path, out: str | Path, overwrite: bool = False) -> Export:
    """Write a run's policy as one ONNX file, once that is shown to act as the policy does."""
    source, path = run if isinstance(run, Run) else Run(run), Path(out)
    if path.suffix.lower() != ".onnx":
        raise CrossgapError(f"the policy's file name must end in .onnx: {path}")
    if path.exists() and not overwrite:
        raise CrossgapError(f"{path} already exists; choose another name, or add --overwrite")
    if not importlib.util.find_spec("jax2onnx"):
        raise CrossgapError("export needs more libraries: pip install 'crossgap[export]'")
    if source.needs_adapting:
        warnings.warn(f"{source.path} is not adapted, so its latent is zero", stacklevel=2)
    metadata, episodes = rehearse(source, source.policy)
    data = _traced(source.policy, metadata)
    difference = _difference(Exported.from_bytes(data), episodes)
    if not difference <= TOLERANCE:
        raise CrossgapError(
            f"the exported policy differs from the trained one by {difference:.2g}, which is more "
            f"than {TOLERANCE:g}; nothing was written"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, lambda partial: partial.write_bytes(data))
    return Export(path, metadata, int(episodes.length.sum()), difference)


def _traced(policy: Policy, metadata: Metadata) -> bytes:
    onnx_file.import_onnx_runtime()  # before jax2onnx does, with telemetry on
    start_jax(None)
    import jax
    from jax2onnx import to_onnx

    sizes = {name: len(elements) for name, elements in metadata.inputs.items()}
    sizes |= {STATE: metadata.state_size} if metadata.state_size else {}

    def step(*inputs: Array) -> tuple[Array, ...]:
        return tuple(command_step(policy, metadata, dict(zip(sizes, inputs, strict=True))))

    with jax.enable_x64(True):
        model = to_onnx(
            step,
            [jax.ShapeDtypeStruct((1, size), np.float32) for size in sizes.values()],
            model_name="policy",
            opset=_OPSET,
            input_names=list(sizes),
            output_names=["command", "next_state"] if STATE in sizes else ["command"],
        )
    model.producer_name, model.producer_version = "crossgap", version("crossgap")
    model.metadata_props.add(key=onnx_file.METADATA_KEY, value=metadata.to_json())
    model.metadata_props.add(key=onnx_file.CHECKSUM_KEY, value=onnx_file.UNSEALED)
    return onnx_file.sealed(model.SerializeToString())


def _difference(exported: Exported, episodes: Episodes) -> float:
    """Replay each episode's inputs, with a reset between. Its own memory carries the file along."""
    records, differences = episodes.records, [0.0]
    low, high = np.array([(c.low, c.high) for c in exported.metadata.commands]).T
    for episode, length in enumerate(episodes.length):
        exported.reset()
        for step in range(length):
            action = records["output"][step, episode]
            inputs = {name: records[name][step, episode] for name in exported.metadata.inputs}
            differences += list(2 * (exported.act(inputs) - low) / (high - low) - 1 - action)
            if exported.metadata.action_at is not None:
                differences += list(exported.state[0, : len(action)] - action)
                # The recorded inputs followed from the recorded action.
                exported.sent(low + (high - low) * (action.astype(float) + 1) / 2)
    return float(np.abs(differences).max())
