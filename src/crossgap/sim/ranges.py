"""How one parameter, or every parameter that a pattern names, is drawn at each reset."""

import re
from collections.abc import Iterable
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat, model_validator

from crossgap.arrays import Array
from crossgap.errors import validated


class Range(BaseModel):
    """A distribution over `range` or among `values`.

    Attributes:
        range: lowest and highest draw.
        values: the possible draws, as an alternative to `range`.
        weights: relative chances of `values`; equal if left out.
        distribution: how draws spread over `range`.
        mode: whether a draw replaces the model's value, multiplies it or is added to it.
        shared: one draw for everything that the pattern names, instead of one each.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    range: tuple[FiniteFloat, FiniteFloat] | None = None
    values: tuple[FiniteFloat, ...] | None = None
    weights: tuple[FiniteFloat, ...] | None = None
    distribution: Literal["uniform", "log-uniform"] = "uniform"
    mode: Literal["set", "scale", "add"] = "set"
    shared: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.range) == bool(self.values):
            raise ValueError("give either range = [low, high] or values = [...]")
        if self.range and self.range[0] > self.range[1]:
            raise ValueError(f"the range {list(self.range)} is reversed: put the low end first")
        if self.distribution == "log-uniform" and not (self.range and self.range[0] > 0):
            raise ValueError("log-uniform needs a range above zero")
        if self.weights is not None:
            if len(self.weights) != len(self.values or ()):
                raise ValueError("give one weight for each of values")
            if min(self.weights, default=0) <= 0:
                raise ValueError("weights must be above zero")
        return self

    @property
    def ends(self) -> tuple[float, float]:
        """The lowest and highest possible draw."""
        draws = self.range or self.values or ()
        return min(draws), max(draws)

    def quantile(self, level: Array) -> Array:
        """The draws at cumulative probabilities `level` in [0, 1]."""
        if self.values:
            chances = np.cumsum(self.weights or np.ones(len(self.values)))
            return np.take(self.values, np.searchsorted(chances[:-1] / chances[-1], level, "right"))
        low, high = self.ends
        if self.distribution == "log-uniform":
            return low * (high / low) ** level
        return low + (high - low) * level

    def applied(self, draw: Array | float, nominal: Array) -> Array:
        """The parameter values that `draw` gives."""
        if self.mode == "scale":
            return nominal * draw
        return (nominal if self.mode == "add" else np.zeros_like(nominal)) + draw


def uniform(low: float, high: float, *, shared: bool = False) -> Range:
    """Set a parameter to a uniform draw."""
    return validated(Range, {"range": (low, high), "shared": shared}, "uniform()")


def scaled(low: float, high: float, *, log: bool = False, shared: bool = False) -> Range:
    """Multiply the model's value by a uniform or log-uniform draw."""
    fields = {"range": (low, high), "mode": "scale", "shared": shared}
    return validated(Range, fields | ({"distribution": "log-uniform"} if log else {}), "scaled()")


def asked_for(word: str, names: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """Those of `names` that a pattern with `word` in it matches, in their own order."""
    names = list(names)
    asked = {name for p in patterns if word in p for name in matching(p, names)}
    return [name for name in names if name in asked]


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """The distinct `names` that fit `pattern`: `*` is any text, `?` a letter, `{a,b}` a choice."""
    distinct = dict.fromkeys(names)
    if pattern in distinct:
        return [pattern]

    def translate(token: re.Match[str]) -> str:
        text = token.group()
        if len(text) > 1 and text[0] == "{":
            return f"(?:{'|'.join(re.escape(part.strip()) for part in text[1:-1].split(','))})"
        return {"*": ".*", "?": "."}.get(text[0]) or re.escape(text)

    expression = re.compile(re.sub(r"\{[^{}]*\}|\*+|.", translate, pattern))
    return [name for name in distinct if expression.fullmatch(name)]
