"""Starting JAX so that its results do not depend on the number of cores."""

import os
import warnings

_THREADS = "PJRT_NPROC"
_started_with: list[int | None] = []


def start_jax(threads: int | None) -> None:
    """Start JAX's CPU backend with `threads` threads. A process can do so only once.

    None is for work that the number does not affect, and leaves later training its default.
    """
    import jax
    from jax._src.xla_bridge import backends_are_initialized

    if not _started_with:
        if backends_are_initialized():
            _started_with.append(int(os.environ.get(_THREADS, 0)) or None)
        else:
            os.environ[_THREADS] = str(threads or 1)
            jax.devices()
            _started_with.append(threads or 1)
    if threads and _started_with != [threads]:
        warnings.warn(
            f"JAX had already started, so learner_threads={threads} has no effect and this run may "
            f"not repeat bit for bit in another process; set {_THREADS}={threads} before using JAX",
            stacklevel=2,
        )
