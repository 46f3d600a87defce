"""What the adaptive policy's memory is worth."""

from crossgap.arrays import Array
from crossgap.methods.adaptive.policy import AdaptivePolicy
from crossgap.methods.evidence import Evidence, Subject
from crossgap.policy import Arrays, Policy


class _Forgetful(Policy):
    def __call__(self, state: Arrays, inputs: Arrays) -> tuple[Arrays, Array]:
        policy = AdaptivePolicy(self.weights)
        return state, policy(policy.initial_state(len(inputs["observation"])), inputs)[1]


def memory_evidence(subject: Subject) -> Evidence:
    """The same trials with the memory wiped at each step."""
    return Evidence(
        "The same trials again, with the LSTM's state and the previous action cleared at each step",
        variants={"memory wiped": subject.evaluate(_Forgetful(subject.policy.weights))},
    )
