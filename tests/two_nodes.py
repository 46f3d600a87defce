"""Run a study on two Ray nodes on loopback, and kill one of them part-way."""

import os
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

import crossgap


def main(study, out):
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 1, "num_gpus": 0, "node_ip_address": "127.0.0.1"}
    node |= {"object_store_memory": 100_000_000, "include_dashboard": False}
    cluster = Cluster()
    cluster.add_node(**node)
    doomed = cluster.add_node(**node)

    def kill():
        while not list(out.glob("runs/*/metrics.jsonl")):
            time.sleep(0.01)
        unfinished = sum(not (run / "evaluations").exists() for run in out.glob("runs/*"))
        cluster.remove_node(doomed, allow_graceful=False)
        print(f"killed a node while {unfinished} cells were unfinished", flush=True)

    threading.Thread(target=kill, daemon=True).start()
    try:
        assert not crossgap.run_study(study, out=out, ray=cluster.address).failures
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    os.environ["RAY_TMPDIR"] = tempfile.mkdtemp(prefix="ray")  # its sockets need a short path
    try:
        main(*map(Path, sys.argv[1:]))
    finally:
        shutil.rmtree(os.environ["RAY_TMPDIR"], ignore_errors=True)
