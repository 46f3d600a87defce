"""What EPI's embedding says about the dynamics."""

import numpy as np

from crossgap.methods.dynamics import Dynamics
from crossgap.methods.epi.losses import prediction_errors
from crossgap.methods.epi.vine import Vine
from crossgap.methods.evidence import FRESH_EPISODES, Evidence, Subject, last_seen, r_squared
from crossgap.policy import CONTEXT
from crossgap.sim.snapshot import section


def embedding_evidence(subject: Subject) -> Evidence:
    """Prediction errors and embeddings from probing fresh dynamics."""
    simulator, weights, settings = subject.fresh(), subject.policy.weights, subject.settings
    dynamics = Dynamics.stored_in(weights, simulator.parameters)
    simulator.reset()
    embedding = last_seen(simulator, subject.policy, CONTEXT, settings.probe_steps + 1)
    values = simulator.parameters.values
    vine = Vine(simulator, section(weights, "start"), dynamics, settings, subject.training_seed)
    predictors = section(weights, "blind"), section(weights, "informed")
    squashed = settings.scaling != "running"
    without, informed = prediction_errors(
        *predictors, vine.under(values), embedding[:, None], squashed
    )
    truth, labels = dynamics(values), dynamics.labels
    features, half = np.column_stack([embedding, np.ones(len(truth))]), len(truth) // 2
    readout = np.linalg.lstsq(features[:half], truth[:half])[0]
    explained = r_squared(truth[half:], features[half:] @ readout)
    return Evidence(
        f"From probing {FRESH_EPISODES} fresh dynamics on the training physics. R² is of a linear "
        "readout of the embedding, fitted on half of them and scored on the rest",
        errors={
            "without the embedding": float(without.mean()),
            "with the embedding": float(informed.mean()),
        },
        explained=dict(zip(labels, explained.tolist(), strict=True)),
        draws=dict(zip(labels, truth.T, strict=True)),
        embedding=embedding,
    )
