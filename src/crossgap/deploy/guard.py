"""Calling a driver so that no hang, error or signal can keep the robot from being stopped."""

import contextlib
import queue
import signal
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self

from crossgap.deploy.driver import Robot
from crossgap.errors import CrossgapError

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP")
_SIGNALS = [number for number in signal.Signals if number.name in _NAMES]
_STOP_SECONDS = 5.0
_STRAGGLER_SECONDS = 1.0


class Halt(CrossgapError):
    """A reason to stop the robot."""


class Guard:
    """Runs the driver on a thread of its own, and waits for it no longer than allowed.

    While it is entered, a signal ends the current wait with a `Halt`, and takes its usual effect
    only on the way out.
    """

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._calls: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        # Unlike an Event, this is safe to use from a signal handler.
        self._wake: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._latest: Future | None = None
        self._signal: signal.Signals | None = None

    def __enter__(self) -> Self:
        threading.Thread(target=self._serve, name="driver", daemon=True).start()
        self._handlers = {}
        if threading.current_thread() is threading.main_thread():
            # Under nohup, the user wants the trials to outlast their terminal.
            nohup = [
                s for s in _SIGNALS if s.name == "SIGHUP" and signal.getsignal(s) == signal.SIG_IGN
            ]
            heeded = [number for number in _SIGNALS if number not in nohup]
            self._handlers = {number: signal.signal(number, self._note) for number in heeded}
        return self

    def __exit__(self, *_: object) -> None:
        self._calls.put(None)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._signal:
            signal.raise_signal(self._signal)

    def call(self, method: str, seconds: float, *arguments: object) -> Any:
        """The result of one of the driver's methods, if it comes within `seconds`."""
        self.sleep_until(0.0)
        self._latest = call = self._start(self._calls.put, method, *arguments)
        self._wait(lambda: call.done() or bool(self._signal), time.monotonic() + seconds)
        if not call.done():
            self.sleep_until(0.0)
            raise Halt(f"{method}() did not return within {seconds:.3g} s")
        if error := call.exception():
            raise Halt(_described(method, error)) from error
        return call.result()

    def sleep_until(self, moment: float) -> None:
        """Wait for a time on `time.monotonic`."""
        self._wait(lambda: bool(self._signal), moment)
        if self._signal:
            raise Halt(f"interrupted by {self._signal.name}")

    def stop(self) -> str | None:
        """Stop the robot, whatever the driver is doing. Returns why that failed, if it did."""
        return self._finish("stop")

    def close(self) -> None:
        """Let the driver end its connection."""
        self._finish("close")

    def _finish(self, method: str) -> str | None:
        straggler = self._latest
        if straggler is None or straggler.done():
            return self._outcome(method, self._start(self._calls.put, method))
        failure = self._outcome(method, self._start(_on_new_thread, method))
        if method == "stop":
            # The call under way may yet move the robot, so another stop follows it.
            after = self._start(self._calls.put, method)
            self._wait(after.done, time.monotonic() + _STRAGGLER_SECONDS)
            if not after.done():
                self._outcome(method, self._start(_on_new_thread, method))
        return failure

    def _outcome(self, method: str, call: Future) -> str | None:
        self._wait(call.done, time.monotonic() + _STOP_SECONDS)
        if not call.done():
            return f"{method}() did not return within {_STOP_SECONDS:g} s"
        error = call.exception()
        return _described(method, error) if error else None

    def _start(
        self, launch: Callable[[Callable[[], None]], None], method: str, *arguments: object
    ) -> Future:
        call: Future = Future()
        call.add_done_callback(self._wake.put)

        def run() -> None:
            try:
                call.set_result(getattr(self._robot, method)(*arguments))
            except BaseException as error:  # sys.exit() in a driver must stop the robot too
                call.set_exception(error)

        launch(run)
        return call

    def _wait(self, over: Callable[[], bool], deadline: float) -> None:
        while not over() and (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(queue.Empty):
                self._wake.get(timeout=min(left, 1.0))

    def _serve(self) -> None:
        for run in iter(self._calls.get, None):
            run()

    def _note(self, number: int, _: object) -> None:
        self._signal = self._signal or signal.Signals(number)
        self._wake.put(number)


def _on_new_thread(run: Callable[[], None]) -> None:
    threading.Thread(target=run, daemon=True).start()


def _described(method: str, error: BaseException) -> str:
    frame, line = list(traceback.walk_tb(error.__traceback__))[:2][-1]
    where = f"{Path(frame.f_code.co_filename).name}, line {line}"
    return f"{method}() raised {type(error).__name__}: {error} ({where})"
