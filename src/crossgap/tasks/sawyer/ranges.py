"""The randomisation ranges of the supplement's Tables 4 to 6."""

from crossgap import Range, scaled, uniform

# The paper draws its PID period from 0 to 40 ms, but its timer doubles at each 2 ms step, so the
# output is really held for 1 to 6 steps, with these chances.
_SERVO_PERIOD = Range(values=(0.002, 0.004, 0.006, 0.008, 0.010, 0.012), weights=(1, 1, 2, 4, 8, 4))


def arm_ranges(index: str) -> dict[str, Range]:
    """Timing, action noise, and the forces and dynamics of the joints that `index` matches."""
    return {
        f"joint.j{index}.torque": uniform(0, 1.5),
        "loop.jitter": uniform(0, 0.01),
        "servo.period": _SERVO_PERIOD,
        "action.noise": uniform(0.01, 0.1),
        "action.gain_noise": uniform(0.005, 0.02),
        "action.offset": uniform(-0.05, 0.05),
        f"body.link{index}.mass": scaled(0.98, 1.02),
        f"joint.j{index}.damping": scaled(0.5, 2, log=True),
        f"joint.j{index}.{{armature,frictionloss}}": scaled(0.66, 1.5, log=True),
        f"servo.j{index}.{{kp,ki,kd}}": scaled(0.66, 1.5, log=True),
    }


HAND_NOISE = {"sensor.hand.{pos,vel}.noise": uniform(0.0005, 0.001)}


def puck_ranges(tracked: str, density: float, friction: tuple[float, float]) -> dict[str, Range]:
    """The puck's forces and dynamics, and the camera's errors on the objects `tracked`."""
    return {
        "joint.puck.force": uniform(0, 0.0011),
        "joint.puck.torque": uniform(0, 0.0005),
        f"sensor.{tracked}.*.delay": Range(values=(0, 0.1, 0.2), shared=True),
        f"sensor.{tracked}.pos.noise": uniform(0.0005, 0.001, shared=True),
        "sensor.puck.vel.noise": uniform(0.0005, 0.0015),
        f"sensor.{tracked}.angle.noise": uniform(0.005, 0.05, shared=True),
        "geom.puck.density": uniform(100, density),
        "geom.puck.size": scaled(0.995, 1.005),
        "geom.puck.friction": uniform(*friction),
        "geom.puck.spin_friction": Range(range=(0.001, 0.3), distribution="log-uniform"),
    }
