"""Cartesian velocity control of an arm."""

import numpy as np

from crossgap.arrays import Array

# Keeps the solve defined at a singular pose; far below any squared singular value elsewhere.
_REGULARISER = 1e-12 * np.eye(6)


def joint_velocities(jacobian: Array, twist: Array) -> Array:
    """The smallest joint velocities that give a hand velocity: pinv(J) · twist.

    Args:
        jacobian: (..., 6, joints), linear rows first, with at least six joints.
        twist: (..., 6), linear (m/s) then angular (rad/s) velocity, in the Jacobian's axes.

    Returns:
        (..., joints) in rad/s.
    """
    transposed = np.ascontiguousarray(jacobian.mT)
    weights = np.linalg.solve(jacobian @ transposed + _REGULARISER, twist[..., None])
    return (transposed @ weights)[..., 0]
