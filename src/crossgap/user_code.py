"""Finding a user's class as `path/to/file.py:Class`."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

from crossgap.errors import CrossgapError, lookup


def names_a_file(source: str) -> bool:
    """Whether `source` is `file.py:Class` or `file.py`."""
    return source.endswith(".py") or source.rpartition(":")[0].endswith(".py")


def find_class(source: str, kind: str, is_of_kind: Callable[[type], bool]) -> type:
    """Run the file, and pick the named class or else the only one of its `kind`, such as "task"."""
    file, _, name = (source, "", "") if source.endswith(".py") else source.rpartition(":")
    module = _import_file(Path(file).expanduser(), kind)
    found = {k: v for k, v in vars(module).items() if isinstance(v, type) and is_of_kind(v)}
    if name:
        return lookup(f"{kind} class in {file}:", name, found)
    own = [cls for cls in found.values() if cls.__module__ == module.__name__]
    if len(own) != 1:
        names = ", ".join(found) or f"it defines no subclass of crossgap.{kind.title()}"
        raise CrossgapError(f"name the class as {file}:Class ({names})")
    return own[0]


def _import_file(path: Path, kind: str) -> ModuleType:
    if not path.is_file():
        raise CrossgapError(f"there is no {kind} file {path}")
    path = path.resolve()
    name = f"crossgap_{kind}_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None  # always found for a .py file
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # lets the file import its neighbours
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
