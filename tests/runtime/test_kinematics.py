import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from crossgap.runtime.cartesian import joint_velocities
from crossgap.runtime.rotations import euler_angles, rotation_matrix


@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_euler_angles_match_scipy(roll, pitch, yaw):
    angles = np.array([[roll, pitch, yaw]])
    expected = Rotation.from_euler("xyz", angles).as_matrix()
    np.testing.assert_allclose(rotation_matrix(angles), expected, atol=1e-12)
    np.testing.assert_allclose(euler_angles(expected), angles, atol=1e-9)


@given(st.integers(0, 1000))
def test_joint_velocities_are_the_pseudo_inverse(seed):
    rng = np.random.default_rng(seed)
    jacobian, twist = rng.normal(size=(6, 7)), rng.normal(size=6)
    expected = np.linalg.pinv(jacobian) @ twist
    np.testing.assert_allclose(joint_velocities(jacobian, twist), expected, atol=1e-6)
