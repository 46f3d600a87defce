"""What a study compares."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator

from crossgap.errors import CrossgapError, validated
from crossgap.evaluate.worlds.world import TARGETS
from crossgap.sim.task import Physics
from crossgap.toml_files import read_toml

_MOST_SEEDS = 1000


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


_Names = Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1)]
_Trials = Annotated[int, Field(ge=1, le=100_000)]


class Design(BaseModel):
    """The contents of a study file. `docs/studies.md` describes each key."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str = "study"
    tasks: _Names
    regimes: _Names = ("nr", "dr", "rfi", "rfi+")
    methods: _Names = ("conservative",)
    seeds: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)] = (0, 1, 2)
    worlds: _Names = tuple(TARGETS)
    trials: _Trials = 50
    world_trials: _Trials = 20
    preset: str = "default"
    physics: Physics = "coarse"
    settings: dict[str, Any] = {}
    method_settings: dict[str, dict[str, Any]] = {}
    robot_trials: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()

    @field_validator("seeds", mode="before")
    @classmethod
    def _counted(cls, value: Any) -> Any:
        if isinstance(value, str | float) or (
            isinstance(value, int) and not 1 <= value <= _MOST_SEEDS
        ):
            raise ValueError(f"give a number of seeds from 1 to {_MOST_SEEDS:,}, or a list")
        return list(range(value)) if isinstance(value, int) else value

    @field_validator("seeds", "methods")
    @classmethod
    def _distinct(cls, values: tuple[Any, ...]) -> tuple[Any, ...]:
        values = tuple(value.lower() if isinstance(value, str) else value for value in values)
        require_distinct(values, ValueError)
        return values


def require_distinct(names: Any, error: type[Exception] = CrossgapError) -> None:
    """Results are told apart by name, so none may be used twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise error(f"{name!r} is in the study twice")


def load_design(source: str | Path | Design, changes: dict[str, Any]) -> Design:
    """A study file, `paper`, or a comparison for one task, with `changes` to its keys."""
    data: dict[str, Any]
    if isinstance(source, Design):
        data = source.model_dump()
    elif str(source).lower().endswith(".toml"):
        path = Path(source)
        data = {"name": path.stem} | read_toml(path, "study")
        design = validated(Design, data, str(path))
        for key in ("tasks", "regimes", "worlds"):
            data[key] = [_beside(path, name) for name in getattr(design, key)]
        data["robot_trials"] = [
            str(path.parent / Path(p).expanduser()) for p in design.robot_trials
        ]
    elif str(source).lower() == "paper":
        data = {"name": "Crossing the Gap", "tasks": ["reach", "push", "slide"]}
        data["methods"] = ["conservative", "adaptive", "uposi", "epi"]
    else:
        data = {
            "name": Path(source).name,
            "tasks": str(source),
            "regimes": ["nr", "rfi", "dr", "moderate"],
        }
        data["methods"] = ["conservative", "adaptive"]
    settings = data.get("settings", {}) | changes.get("settings", {})
    return validated(Design, data | changes | {"settings": settings}, "the study")


def _beside(study: Path, name: str) -> str:
    """A path as seen from the study file. A built-in name stays as it is."""
    is_path = "." in name or "/" in name or (study.parent / name / "regime.toml").exists()
    return str(study.parent / Path(name).expanduser()) if is_path else name
