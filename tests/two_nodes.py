"""Run a study on two Ray nodes on loopback, and kill one of them part-way."""

import contextlib
import os
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from held import waiting

import crossgap


def main(study, out):
    from ray.cluster_utils import Cluster

    hold = Path(os.environ["HOLD"])
    hold.mkdir()
    node = {"num_cpus": 1, "num_gpus": 0, "node_ip_address": "127.0.0.1"}
    node |= {"object_store_memory": 100_000_000, "include_dashboard": False}
    cluster = Cluster()
    cluster.add_node(**node)
    doomed = cluster.add_node(**node)

    def kill():
        try:
            workers = waiting(hold, out, 2)
            on_it = psutil.Process(doomed.all_processes["raylet"][0].process.pid).children(True)
            cluster.remove_node(doomed, allow_graceful=False)
            for process in on_it:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            return workers & {process.pid for process in on_it}
        finally:
            shutil.rmtree(hold)

    try:
        with ThreadPoolExecutor() as pool:
            killed = pool.submit(kill)
            assert not crossgap.run_study(study, out=out, ray=cluster.address).failures
        assert len(killed.result()) == 1
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    os.environ["RAY_TMPDIR"] = tempfile.mkdtemp(prefix="ray")  # its sockets need a short path
    try:
        main(*map(Path, sys.argv[1:]))
    finally:
        shutil.rmtree(os.environ["RAY_TMPDIR"], ignore_errors=True)
