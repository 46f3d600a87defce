"""The process behind `runs.workers.Worker`. It reads one job from its input."""

import os
import signal
import sys
from threading import Thread

from crossgap.cli.failures import explain


def main() -> None:
    """Do the job. The end of the input acts as Ctrl-C, so no worker outlives its parent."""
    line = sys.stdin.buffer.readline()

    def stop_at_end_of_input() -> None:
        os.read(sys.stdin.fileno(), 1)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    Thread(target=stop_at_end_of_input, daemon=True).start()
    from crossgap.runs.jobs import Job
    from crossgap.runs.training import train

    job = Job.model_validate_json(line)
    try:
        run = train(job.task, out=job.folder, resume=True, threads=job.threads)
        run.threads = job.threads
        for test in job.tests:
            if not test.path(job.folder).exists():
                test.judge(run)
    except Exception as error:
        sys.exit(explain(error) or f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
