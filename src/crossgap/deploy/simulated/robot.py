"""The simulated robot's driver."""

import json
import secrets
import subprocess
import sys
from collections.abc import Mapping
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any, Self

from crossgap.deploy.driver import Robot
from crossgap.errors import CrossgapError
from crossgap.evaluate.worlds.world import World
from crossgap.sim.regime import Regime
from crossgap.sim.task import Task
from crossgap.tasks.loading import TaskSource, load_task, plain_attributes, task_reference

LOOPBACK = "127.0.0.1"


class SimulatedRobot(Robot):
    """Starts the robot's process, and reaches it over loopback with a key that only they share.

    Args:
        task: as for `train`.
        world: as for `evaluate`, or a `Regime`.
        seed: of the starts, the draws and the noise.
        joint_level: take the controller's setpoints as commands, as `record` sends them.

    Attributes:
        world: as loaded.
        process: the robot's.
    """

    simulated = True

    def __init__(
        self,
        task: TaskSource,
        world: str | Path | Regime = "nominal",
        seed: int = 0,
        joint_level: bool = False,
    ) -> None:
        attributes = plain_attributes(vars(task)) if isinstance(task, Task) else {}
        if attributes is None or seed < 0:
            raise CrossgapError("a simulated robot needs a task of plain data, and a seed from 0")
        self.world, key = World.load(world), secrets.token_hex()
        order: dict = {
            "task": task_reference(load_task(task)),
            "attributes": attributes,
            "key": key,
        }
        order |= {"world": self.world.model_dump(), "seed": seed, "joints": joint_level}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "crossgap.cli.robot"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C must leave it there to be stopped
        )
        assert self.process.stdin and self.process.stdout
        print(json.dumps(order), file=self.process.stdin, flush=True)
        started = json.loads(self.process.stdout.readline() or '{"error": "it did not start"}')
        if "error" in started:
            self.process.communicate()
            raise CrossgapError(f"the simulated robot: {started['error']}")
        self.commands = started["commands"]
        self._link = Client((LOOPBACK, started["port"]), authkey=key.encode())

    def reset(self, goal: str) -> None:
        self._ask("reset", goal)

    def read(self) -> Mapping[str, Any]:
        return self._ask("read")

    def send(self, command: Mapping[str, float]) -> Mapping[str, float]:
        return self._ask("send", [command[name] for name in self.commands])

    def stop(self) -> None:
        """It needs no answer, so another call may be waiting for one."""
        self._link.send_bytes(b'["stop"]')

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(self, *request: object) -> Any:
        try:
            self._link.send_bytes(json.dumps(request).encode())
            answer = json.loads(self._link.recv_bytes())
        except (EOFError, OSError):
            raise ConnectionError("the simulated robot has disconnected") from None
        if "error" in answer:
            raise CrossgapError(answer["error"])
        return answer["result"]
