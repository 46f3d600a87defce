"""Explaining why a parameter has no effect."""

import mujoco
import numpy as np

from crossgap.arrays import Array
from crossgap.sim.fields.direct import FRICTIONS
from crossgap.sim.names import object_id, object_names
from crossgap.sim.simulator import Simulator

_NEEDED_CONDIM = dict(zip(FRICTIONS, (3, 4, 6), strict=True))


class ContactLog:
    """Which geoms touched in the nominal simulation, and with how many contact dimensions."""

    def __init__(self, simulator: Simulator) -> None:
        self._batch, self._model = simulator.scene.batch, simulator.scene.model
        self._data = mujoco.MjData(self._model)
        self._names = object_names(self._model, "geom")
        self.partners: dict[int, dict[int, int]] = {}

    def look(self) -> None:
        """Add the contacts of the current state."""
        mujoco.mj_fwdPosition(self._model, self._batch.get_data(0, self._data))
        for (first, second), dim in zip(
            self._data.contact.geom, self._data.contact.dim, strict=True
        ):
            if min(first, second) >= 0:
                self.partners.setdefault(first, {})[second] = dim
                self.partners.setdefault(second, {})[first] = dim

    def overrides(self, geom: int, kind: str, value: float) -> dict[int, str]:
        """For each partner that keeps `value` from being the contact's friction, the reason."""
        model, reasons = self._model, {}
        pairs = [{*pair} for pair in zip(model.pair_geom1, model.pair_geom2, strict=True)]
        for other, dim in self.partners.get(geom, {}).items():
            name, theirs = self._names[other], model.geom_friction[other, FRICTIONS.index(kind)]
            priority = model.geom_priority[other] - model.geom_priority[geom]
            if {geom, other} in pairs:
                reasons[other] = (
                    f"its contact with {name!r} is an explicit pair, with its own friction"
                )
            elif dim < _NEEDED_CONDIM[kind]:
                reasons[other] = f"its contact with {name!r} has condim {dim}, which has no {kind}"
            elif priority > 0:
                reasons[other] = f"geom {name!r} has a higher priority, so its {kind} is used"
            elif priority == 0 and theirs > value and _takes_larger(model):
                reasons[other] = (
                    f"geom {name!r} masks it below {theirs:g}: contacts take the larger {kind}"
                )
        return reasons

    def masking(self, name: str, low: float, high: float, simulator: Simulator) -> str:
        """Why the low end of a geom's friction range does nothing, if that is so."""
        kind, owner, attribute = _parts(name)
        if kind != "geom" or attribute not in FRICTIONS:
            return ""
        geom = object_id(self._model, "geom", owner)
        # A partner drawn by the same shared range moves with it.
        owners = simulator.parameters.owners(simulator.regime.parameters)
        reasons = self.overrides(geom, attribute, low)
        hidden = {
            other: reason
            for other, reason in reasons.items()
            if other not in self.overrides(geom, attribute, high)
            and not (
                simulator.regime.parameters[owners[name]].shared
                and owners.get(f"geom.{self._names[other]}.{attribute}") == owners[name]
            )
        }
        return "; ".join(hidden.values())


def why_no_effect(
    name: str, low: Array, high: Array, simulator: Simulator, contacts: ContactLog
) -> str:
    """The likeliest cause, for a parameter whose ends gave the same rollouts."""
    kind, owner, attribute = _parts(name)
    if np.array_equal(low, high):
        return (
            "its value in the model is 0, and a factor leaves that 0"
            if not low.any()
            else "its range is a single value"
        )
    if kind == "geom" and attribute in (*FRICTIONS, "size"):
        geom = object_id(simulator.model, "geom", owner)
        if geom not in contacts.partners:
            return "the geom touched nothing during the probe"
        if attribute in FRICTIONS:
            reasons = contacts.overrides(geom, attribute, high.max() * (1 - 1e-9))
            return "; ".join(dict.fromkeys(reasons.values())) or "its contacts never slipped"
    if kind == "pair":
        return "the pair never touched, or its condim leaves this friction out"
    if kind == "sensor":
        return f"the observation does not use the measurement {owner!r}, or that never changes"
    if kind == "servo" and simulator.physics == "coarse":
        return "the servo inside the engine has no such term; the reference physics has"
    if kind == "task":
        return "the task never reads it"
    return "nothing that it acts on moved during the probe"


def _parts(name: str) -> tuple[str, str, str]:
    kind, _, rest = name.partition(".")
    owner, _, attribute = rest.rpartition(".")
    return kind, owner, attribute


def _takes_larger(model: mujoco.MjModel) -> bool:
    return bool(model.opt.fricmix == 0)
