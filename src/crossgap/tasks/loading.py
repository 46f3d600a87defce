"""Finding a task by its built-in name or as `path/to/file.py:Class`."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from crossgap.errors import CrossgapError, lookup, unknown_name
from crossgap.sim.task import Task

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


def _find_class(source: str) -> type[Task]:
    if source.lower() in BUILT_IN:
        module_name, _, name = BUILT_IN[source.lower()].partition(":")
        return getattr(importlib.import_module(module_name), name)
    file, _, name = (source, "", "") if source.endswith(".py") else source.rpartition(":")
    if not file.endswith(".py"):
        error = unknown_name("task", source, BUILT_IN)
        raise CrossgapError(f"{error}, or give your own as path/to/file.py:Class")
    module = _import_file(Path(file).expanduser())
    tasks = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Task) and value is not Task
    }
    if name:
        return lookup(f"task class in {file}:", name, tasks)
    own = [cls for cls in tasks.values() if cls.__module__ == module.__name__]
    if len(own) != 1:
        names = ", ".join(tasks) or "it defines no subclass of crossgap.Task"
        raise CrossgapError(f"name the class as {file}:Class ({names})")
    return own[0]


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise CrossgapError(f"there is no task file {path}")
    path = path.resolve()
    name = f"crossgap_task_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None  # always found for a .py file
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # lets the file import its neighbours
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
