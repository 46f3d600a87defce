"""Independent random streams from one seed."""

from enum import IntEnum


class Stream(IntEnum):
    """What a stream is for. Evaluation never shares episodes with training or validation."""

    TRAINING = 1
    VALIDATION = 2
    EVALUATION = 3
    EXPLORATION = 4
    LEARNER = 5
    EPISODES = 6
    SCREENING = 7
    VINE = 8
    EVIDENCE = 9
    SELECTION = 10
    SEARCH = 11
    EXPORT = 12
    ROBOT = 13

    def of(self, seed: int) -> tuple[int, int]:
        """Entropy for a NumPy generator or a `Simulator`."""
        return int(self), seed
