"""Finding a task by its built-in name or as `path/to/file.py:Class`."""

import importlib
import inspect
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crossgap.errors import CrossgapError, unknown_name
from crossgap.sim.task import Task
from crossgap.user_code import find_class, names_a_file

BUILT_IN = {
    "reach": "crossgap.tasks.sawyer.reach:Reach",
    "push": "crossgap.tasks.sawyer.push:Push",
    "slide": "crossgap.tasks.sawyer.slide:Slide",
    "heading": "crossgap.tasks.heading.heading:Heading",
}
TaskSource = str | Task | type[Task]
"""A built-in name, `file.py:Class`, a subclass of `Task` or an instance of one."""


def load_task(source: TaskSource, attributes: Mapping[str, Any] | None = None) -> Task:
    """An instance of the task that `source` names.

    Any `attributes` are the whole state of an earlier instance, and replace the constructor.
    """
    if isinstance(source, Task):
        return source
    cls = source if isinstance(source, type) else _find_class(str(source))
    if inspect.isabstract(cls):
        missing = ", ".join(sorted(cls.__abstractmethods__))
        raise CrossgapError(f"{cls.__name__} must define {missing}")
    if not attributes:
        return cls()
    task = cls.__new__(cls)
    vars(task).update(attributes)
    return task


def task_reference(task: Task) -> str:
    """The name under which another process finds the task's class."""
    cls = type(task)
    for name, target in BUILT_IN.items():
        if target == f"{cls.__module__}:{cls.__qualname__}":
            return name
    source = getattr(sys.modules.get(cls.__module__), "__file__", None)
    return f"{Path(source).resolve() if source else cls.__module__}:{cls.__qualname__}"


def plain_attributes(attributes: dict[str, Any]) -> dict[str, Any] | None:
    """An object's attributes as JSON data; None if they are more than that."""
    try:
        return json.loads(json.dumps(attributes, allow_nan=False))
    except (TypeError, ValueError):
        return None


def _find_class(source: str) -> type[Task]:
    if source.lower() in BUILT_IN:
        module_name, _, name = BUILT_IN[source.lower()].partition(":")
        return getattr(importlib.import_module(module_name), name)
    if not names_a_file(source):
        error = unknown_name("task", source, BUILT_IN)
        raise CrossgapError(f"{error}, or give your own as path/to/file.py:Class")
    return find_class(source, "task", lambda cls: issubclass(cls, Task) and cls is not Task)
