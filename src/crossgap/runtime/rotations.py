"""Rotation matrices and fixed-axis xyz Euler angles: R = Rz(yaw) · Ry(pitch) · Rx(roll)."""

import numpy as np

from crossgap.arrays import Array


def euler_angles(rotation: Array) -> Array:
    """(..., 3, 3) matrices to (..., 3) roll, pitch and yaw in radians."""
    angles = np.empty(rotation.shape[:-1])
    angles[..., 0] = np.arctan2(rotation[..., 2, 1], rotation[..., 2, 2])
    angles[..., 1] = np.arctan2(
        -rotation[..., 2, 0], np.hypot(rotation[..., 0, 0], rotation[..., 1, 0])
    )
    angles[..., 2] = np.arctan2(rotation[..., 1, 0], rotation[..., 0, 0])
    return angles


def rotation_matrix(angles: Array) -> Array:
    """(n, 3) roll, pitch and yaw in radians to (n, 3, 3) matrices."""
    (cr, cp, cy), (sr, sp, sy) = np.cos(angles.T), np.sin(angles.T)
    rows = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ]
    return np.array(rows).transpose(2, 0, 1)
