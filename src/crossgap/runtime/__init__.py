"""What runs on a robot's computer. It needs only NumPy and ONNX Runtime."""

from crossgap.runtime.cartesian import joint_velocities as joint_velocities
from crossgap.runtime.metadata import Metadata as Metadata
from crossgap.runtime.policy import Policy as Policy
