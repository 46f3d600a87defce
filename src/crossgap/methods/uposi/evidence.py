"""How good UPOSI's estimates are, and what their errors cost."""

from crossgap.methods.dynamics import Dynamics
from crossgap.methods.evidence import FRESH_EPISODES, Evidence, Subject, last_seen, r_squared
from crossgap.methods.uposi.policy import Informed
from crossgap.policy import CONTEXT


def estimator_evidence(subject: Subject) -> Evidence:
    """Estimates against the truth on fresh dynamics, and the same policy given the truth."""
    simulator, weights = subject.fresh("reference"), subject.policy.weights
    dynamics = Dynamics.stored_in(weights, simulator.parameters)
    simulator.reset()
    estimates = last_seen(simulator, subject.policy, CONTEXT)
    truth, labels = dynamics(simulator.parameters.values), dynamics.labels
    return Evidence(
        f"The same trials again, with the true dynamics in place of the estimates. R² is of the "
        f"last estimate in each of {FRESH_EPISODES} fresh episodes",
        variants={"given the truth": subject.evaluate(Informed(weights, dynamics))},
        explained=dict(zip(labels, r_squared(truth, estimates).tolist(), strict=True)),
        draws=dict(zip(labels, truth.T, strict=True)),
        estimates=dict(zip(labels, estimates.T, strict=True)),
    )
