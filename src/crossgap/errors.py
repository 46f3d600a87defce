"""The error that users see, and helpers that word it."""

import difflib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")
Value = TypeVar("Value")

_MOST_NAMES_LISTED = 12


class CrossgapError(Exception):
    """Bad input or a failed job. The message names the cause and is shown without a traceback."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> CrossgapError:
    """An error for a wrong name that lists the valid ones, or the nearest if there are many."""
    names = list(dict.fromkeys(valid))
    if not names:
        return CrossgapError(f"unknown {kind} {name!r}: there are none")
    nearest = ", ".join(difflib.get_close_matches(name, names, n=5, cutoff=0))
    if len(names) > _MOST_NAMES_LISTED:
        return CrossgapError(f"unknown {kind} {name!r}; the nearest are {nearest}")
    close = difflib.get_close_matches(name.lower(), names, n=1)
    hint = f"did you mean {close[0]!r}? Choose" if close else "choose"
    return CrossgapError(f"unknown {kind} {name!r}; {hint} from {', '.join(names)}")


def lookup(kind: str, name: str, table: Mapping[str, Value]) -> Value:
    """`table[name]`, or an error that lists the valid names."""
    if name not in table:
        raise unknown_name(kind, name, table)
    return table[name]


def validated(model: type[Model], data: Any, where: str) -> Model:
    """Build a Pydantic model from user data; `where` starts the message if that fails."""
    from pydantic import ValidationError  # the runtime does without it

    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = error.errors()
        problem = next((p for p in problems if p["type"] == "extra_forbidden"), problems[0])
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            message = str(unknown_name("key", key, model.model_fields))
        else:
            cause = problem["msg"].removeprefix("Value error, ")
            message = f"{key}: {cause}" if key else cause
        raise CrossgapError(f"{where}: {message}") from None
