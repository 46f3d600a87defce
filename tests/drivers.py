"""A driver for a cart on paper, with faults to order, and a policy that needs no file."""

import os
import signal
import threading
import time

import numpy as np

import crossgap
from crossgap.runtime import Metadata, Policy
from crossgap.runtime.metadata import Command

PERIOD = 0.02
PATIENT = crossgap.Safety(timeout=5, stale_after=5)  # a busy test machine is no fault


def steering(law=lambda position, speed: -position, rate=1000.0, horizon=10, period=PERIOD):
    metadata = Metadata(
        task="cart",
        policy="a formula",
        control_period=period,
        horizon=horizon,
        settle_time=3 * period,
        goals=["left", "right"],
        inputs={"observation": {"rail.pos": "m", "rail.vel": "m/s"}},
        commands=[Command("motor", "N", -1, 1, rate)],
        bounds={"rail.pos": [-2, 2]},
    )
    return Policy(metadata, lambda inputs: [np.array([[law(*inputs["observation"][0])]])])


class Paper(crossgap.Robot):
    """Each command moves the cart by half as much. From its `at`th command on, it has a `fault`."""

    commands = ("motor",)
    simulated = True

    def __init__(self, fault=None, at=4):
        self.fault, self.at = fault, at
        self.calls, self.sent, self.position = [], [], 0.0
        self.released = threading.Event()

    def has(self, fault):
        return self.fault == fault and len(self.sent) >= self.at

    def reset(self, goal):
        self.calls.append("reset")
        self.position = -0.8 if goal == "left" else 0.8

    def read(self):
        self.calls.append("read")
        if self.has("hang in read"):
            self.released.wait()
        if self.has("exit"):
            raise SystemExit(0)
        if self.has("nothing"):
            return None
        if not self.has("frozen"):
            self.readings = {"time": time.monotonic(), "rail.pos": self.position, "rail.vel": 0.0}
            self.readings |= {"cost": abs(self.position), "success": abs(self.position) < 0.1}
        changes = {"nan": {"rail.vel": np.nan}, "bound": {"rail.pos": 2.5}}
        readings = self.readings | changes.get(self.has(self.fault) and self.fault, {})
        return {k: v for k, v in readings.items() if not (self.has("lost") and k == "rail.pos")}

    def send(self, command):
        if self.has("hang in send"):
            self.released.wait()
        if self.has("disconnect"):
            raise ConnectionResetError("the cable is out")
        self.calls.append("send")
        self.sent.append(command["motor"])
        self.position += 0.5 * command["motor"]
        if self.fault in ("SIGINT", "SIGTERM") and self.has(self.fault):
            os.kill(os.getpid(), signal.Signals[self.fault])

    def stop(self):
        self.calls.append("stop")
        if self.fault == "deaf":
            raise TimeoutError("no answer")
