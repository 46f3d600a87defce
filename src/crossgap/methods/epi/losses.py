"""EPI's losses and probing reward, for NumPy and JAX arrays alike."""

from crossgap.arrays import Array
from crossgap.methods.epi.policy import predict
from crossgap.methods.epi.vine import Transitions
from crossgap.policy import Arrays

_MARGIN = 0.1
_PAPER_CAP = 500.0


def prediction_errors(
    blind: Arrays, informed: Arrays, data: Transitions, embedding: Array, squashed: bool
) -> tuple[Array, Array]:
    """Mean squared errors without the embedding, (sets, 1), and with it, (sets, views).

    Args:
        blind: the predictor without the embedding.
        informed: the one with it.
        data: of these sets.
        embedding: (sets, views, size); a view is one window of probing.
        squashed: whether predictions pass through a tanh.
    """
    xp = embedding.__array_namespace__()
    shape = (*embedding.shape[:2], len(data.inputs))
    inputs = xp.broadcast_to(data.inputs, (*shape, data.inputs.shape[-1]))
    embedding = xp.broadcast_to(embedding[:, :, None], (*shape, embedding.shape[-1]))

    def error(prediction: Array) -> Array:
        squares = ((prediction - data.targets[:, None]) ** 2).mean(axis=-1)
        return (squares * data.valid[:, None]).mean(axis=-1)

    without = error(predict(blind, data.inputs, None, squashed))
    return without, error(predict(informed, inputs, embedding, squashed))


def separation_loss(embedding: Array, sets: Array) -> Array:
    """Σ_{i≠j} max(0, 0.1 − ‖m_i − m_j‖/√size) + mean_i max(0, σ_i − 0.1).

    m_i and σ_i are the mean and the average deviation of the (sets, views, size) embeddings of
    row i. Rows with the same number in `sets` are not pushed apart.
    """
    xp = embedding.__array_namespace__()
    means, spreads = embedding.mean(axis=1), xp.sqrt(embedding.var(axis=1) + 1e-12).mean(axis=-1)
    distance = xp.sqrt(((means[:, None] - means) ** 2).mean(axis=-1) + 1e-12)
    crowding = xp.maximum(_MARGIN - distance, 0) * (sets[:, None] != sets)
    return crowding.sum() + xp.maximum(spreads - _MARGIN, 0).mean()


def probing_bonus(without: Array, with_embedding: Array, factor: float, relative: bool) -> Array:
    """factor · (error without − error with): as a share of the mean error, or capped at 0–500."""
    gain = factor * (without - with_embedding)
    return gain / (without.mean() + 1e-12) if relative else gain.clip(0, _PAPER_CAP)
