"""Gymnasium ids. Registering imports no simulator."""

import gymnasium


def register() -> None:
    """Add `crossgap/Reach-v0` and the other built-in tasks, and `Task-v0` for `task=` any other."""
    for name in ("Reach", "Push", "Slide", "Heading", "Task"):
        gymnasium.register(
            f"crossgap/{name}-v0",
            entry_point="crossgap.envs.single:TaskEnv",
            vector_entry_point="crossgap.envs.vector:TaskVectorEnv",
            kwargs={} if name == "Task" else {"task": name.lower()},
        )
