"""The process behind `SimulatedRobot`. It reads its order from its input."""

import contextlib
import json
import os
import sys
from multiprocessing.connection import Connection, Listener
from threading import Thread

from crossgap.calibrate.record.recorded import Recorded
from crossgap.cli.failures import explain
from crossgap.deploy.simulated.plant import Plant
from crossgap.deploy.simulated.robot import LOOPBACK
from crossgap.evaluate.worlds.world import World
from crossgap.tasks.loading import load_task


def main() -> None:
    """Serve one driver, and never outlive its process."""
    order = json.loads(sys.stdin.readline())
    Thread(target=lambda: (sys.stdin.read(), os._exit(0)), daemon=True).start()
    answers, sys.stdout = sys.stdout, sys.stderr  # a task may print
    try:
        task = load_task(order["task"], order["attributes"])
        task = Recorded(task, order["seed"]) if order["joints"] else task
        plant = Plant(task, World(**order["world"]), order["seed"])
    except Exception as error:
        print(_failure(error), file=answers, flush=True)
        os._exit(1)
    with Listener((LOOPBACK, 0), authkey=order["key"].encode()) as listener:
        started = {"port": listener.address[1], "commands": plant.commands}
        print(json.dumps(started), file=answers, flush=True)
        link = listener.accept()
    with contextlib.suppress(EOFError, OSError):
        _serve(plant, link)
    os._exit(0)


def _serve(plant: Plant, link: Connection) -> None:
    methods: dict = {"reset": plant.reset, "read": plant.read, "send": plant.send}
    while True:
        if not link.poll(plant.patience):
            plant.hold()
            continue
        method, *arguments = json.loads(link.recv_bytes())
        if method == "stop":
            plant.stop()
            continue
        try:
            answer = json.dumps({"result": methods[method](*arguments)})
        except Exception as error:
            answer = _failure(error)
        link.send_bytes(answer.encode())


def _failure(error: Exception) -> str:
    return json.dumps({"error": explain(error) or f"{type(error).__name__}: {error}"})


if __name__ == "__main__":
    main()
