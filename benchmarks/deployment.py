"""Exported policies: a step's time, their success, a real-time deployment, and the time to stop."""

import argparse
import copy
import os
import signal
import tempfile
import threading
import time
from pathlib import Path

import numpy as np

import crossgap
from crossgap.evaluate.evaluation import run_trials
from crossgap.evaluate.inputs import internals
from crossgap.policy import Policy as Trained
from crossgap.runtime import Policy

FAULTS = ("frozen sensor", "NaN", "hang", "disconnect", "signal", "bound crossed")


class FromFile(Trained):
    """One copy of an exported policy for each simulation."""

    def __init__(self, policy):
        self.reads, self.policy, self.copies = tuple(policy.metadata.inputs), policy, []

    def __call__(self, state, inputs):
        self.copies = self.copies or [copy.copy(self.policy) for _ in inputs["observation"]]
        commands = [
            policy.act({name: inputs[name][row] for name in self.reads})
            for row, policy in enumerate(self.copies)
        ]
        low, high = np.array([(c.low, c.high) for c in self.policy.metadata.commands]).T
        return state, 2 * (commands - low) / (high - low) - 1


def step_microseconds(run, policy):
    """The 99th percentile, given whole vectors and given each value by name."""
    simulator = crossgap.Simulator(run.task)
    vectors = {"observation": simulator.observation[0], "internals": internals(simulator)[0]}
    named = {
        name: float(value)
        for key, names in policy.metadata.inputs.items()
        for name, value in zip(names, vectors[key], strict=True)
    }
    for given in (vectors, named):
        times = []
        for _ in range(10_000):
            start = time.perf_counter()
            policy.act(given)
            times.append(time.perf_counter() - start)
        yield round(1e6 * np.quantile(times, 0.99))
    policy.reset()


class Faulty(crossgap.SimulatedRobot):
    """Has `fault` from the time `onset` on."""

    fault, onset, stopped = None, np.inf, None

    def reset(self, goal):
        super().reset(goal)
        self.onset, self.stopped = time.monotonic() + self.delay, None
        if self.fault == "signal":
            threading.Timer(self.delay, os.kill, (os.getpid(), signal.SIGINT)).start()

    def read(self):
        fault = self.fault if time.monotonic() > self.onset else None
        if fault == "hang":
            self.onset = time.monotonic()  # a call cannot hang before it is made
            time.sleep(0.3)
        if fault == "disconnect":
            raise ConnectionResetError
        if fault not in ("frozen sensor", "hang"):
            self.latest = super().read()
        return self.latest | {"NaN": {"j0.pos": np.nan}, "bound crossed": {"j0.pos": 9}}.get(
            fault, {}
        )

    def stop(self):
        self.stopped = self.stopped or time.monotonic()
        super().stop()


def stopping_periods(run, policy, scratch, repeats=10):
    """From a fault's onset, at any phase of the period, to the call of `stop`."""
    period = policy.metadata.control_period
    signal.signal(signal.SIGINT, lambda *_: None)
    with Faulty(run.task) as robot:
        for robot.fault in FAULTS:
            delays = []
            for repeat in range(repeats):
                robot.onset, robot.delay = np.inf, (1 + (repeat + 0.5) / repeats) * period
                try:
                    crossgap.deploy_policy(policy, robot, out=tempfile.mkdtemp(dir=scratch))
                except crossgap.RobotStopped:
                    delays.append((robot.stopped - robot.onset) / period)
            median, most = np.quantile(delays, [0.5, 1])
            print(f"  {robot.fault}: {len(delays)} stops; median {median:.2f}, worst {most:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path)
    parser.add_argument("--trials", type=int, default=20, help="for each goal")
    parser.add_argument("--deploy", type=int, default=0, help="real-time trials for each goal")
    parser.add_argument("--faults", action="store_true", help="needs a Sawyer task")
    options = parser.parse_args()
    for run in map(crossgap.Run, options.runs):
        with tempfile.TemporaryDirectory() as scratch:
            export = crossgap.export_policy(run, Path(scratch, "policy.onnx"))
            policy = Policy.load(export.path)
            # The file gets other episodes than `evaluate` does.
            own = run_trials(run.task, FromFile(policy), run.regime, options.trials, 1).evaluation()
            evaluation, (vectors, named) = (
                run.evaluate(options.trials),
                step_microseconds(run, policy),
            )
            print(
                f"{run.config.task.label}, {run.config.method}: off by {export.difference:.1e}; "
                f"success {own.success_rate:.3f}, evaluate {evaluation.success_rate:.3f}; "
                f"a step takes {vectors} µs, and {named} by name",
                flush=True,
            )
            if options.deploy:
                with crossgap.SimulatedRobot(run.task, run.regime) as robot:
                    out = Path(scratch, "trials")
                    result = crossgap.deploy_policy(policy, robot, out=out, trials=options.deploy)
                print("  deployed:", *result.summary.cells()[:3], result.timing())
                print("  evaluate:", *evaluation.cells()[:3])
            if options.faults:
                stopping_periods(run, policy, scratch)


if __name__ == "__main__":
    main()
