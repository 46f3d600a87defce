"""What a calibration found: the contents of `calibration.json`."""

from typing import Literal

from pydantic import BaseModel

from crossgap.calibrate.fit.certainty import Status

Table = tuple[tuple[str, ...], list[tuple[str, ...]]]


class Estimate(BaseModel):
    """One fitted number.

    Attributes:
        name: the parameter, as in regimes.
        label: the name with any element and log, as in `body.arm.com[2]`.
        before: the model's value.
        value: the fitted value.
        interval: for 95%; only if the status is `identified` or `weak`.
        status: see docs/calibration.md.
        partners: the labels of those that a confounded parameter cannot be told from.
    """

    name: str
    label: str
    before: float
    value: float
    interval: tuple[float, float] | None
    status: Status
    partners: list[str]


class Error(BaseModel):
    """RMS open-loop errors, over the windows that did not blow up; None if all did."""

    unit: str
    before: float | None
    after: float | None

    def cells(self) -> tuple[str, str]:
        """Before and after, as text."""
        before, after = ("unstable" if e is None else f"{e:.3g}" for e in (self.before, self.after))
        return f"{before} {self.unit}".strip(), f"{after} {self.unit}".strip()


class LogSummary(BaseModel):
    """How one log was used. See `Log` for the counts."""

    name: str
    path: str
    seconds: float
    rate: float
    fitted_windows: int
    held_out_windows: int
    gaps: int
    incomplete_rows: int
    repeated_rows: int
    off_rows: int
    error: Error


class Gap(BaseModel):
    """What the fitted model leaves unexplained.

    Attributes:
        noise: by measurement, its standard deviation.
        lags: by measurement, the seconds by which it trails the joints' positions.
        delay: the seconds from a command to its effect on the logged positions.
        jitter: the standard deviation of the time between samples, in seconds.
        forces: by `joint.J.torque` or `joint.J.force`, the bound of the uniform random force,
            redrawn every `control_period` seconds, that would cause the held-out errors.
        coverage: the share of held-out positions within the regime's 95% band of rollouts.
    """

    noise: dict[str, float]
    lags: dict[str, float]
    delay: float
    jitter: float
    control_period: float
    forces: dict[str, float]
    coverage: float = 0.0


class Calibration(BaseModel):
    """The outcome of `calibrate_model`. Errors after the fit are those of the saved files.

    Attributes:
        source: the model or task.
        window: seconds of each open-loop replay.
        held_out: by unit, the error in windows that the fit never saw; positions come first.
        fitted: the same in the windows that it was given.
        signals: the held-out error of each signal.
        warnings: what to know before trusting the result.
        fit_seconds: how long the search took.
    """

    format_version: Literal[1] = 1
    source: str
    optimizer: str
    window: float
    held_out: dict[str, Error]
    fitted: dict[str, Error]
    signals: dict[str, Error]
    parameters: list[Estimate]
    gap: Gap
    logs: list[LogSummary]
    warnings: list[str]
    fit_seconds: float

    @property
    def error(self) -> Error:
        """The held-out error of positions."""
        return next(iter(self.held_out.values()))

    def __getitem__(self, label: str) -> Estimate:
        return {estimate.label: estimate for estimate in self.parameters}[label]

    def summary(self) -> str:
        """The answer, in two sentences."""
        before, after = self.error.cells()
        return (
            f"Held-out error over {self.window:g} s windows: {before} before, {after} after. "
            f"The regime's rollouts cover {self.gap.coverage:.0%} of the held-out motion."
        )

    def parameter_table(self) -> Table:
        """A header, and a row for each parameter."""
        rows = [
            (
                estimate.label,
                f"{estimate.before:.4g}",
                f"{estimate.value:.4g}",
                "{:.4g} to {:.4g}".format(*estimate.interval) if estimate.interval else "",
                " with ".join(filter(None, [estimate.status, ", ".join(estimate.partners)])),
            )
            for estimate in self.parameters
        ]
        return ("Parameter", "Model", "Fitted", "95% interval", "Status"), list(rows)

    def gap_table(self) -> Table:
        """A header, and a row for each part of the gap."""
        gap = self.gap
        entries = {"action.delay": gap.delay, "loop.jitter": gap.jitter} | gap.forces
        entries |= {f"sensor.{name}.noise": value for name, value in gap.noise.items()}
        entries |= {f"sensor.{name}.delay": value for name, value in gap.lags.items()}
        return ("Parameter", "Measured"), [(name, f"{v:.3g}") for name, v in entries.items()]
