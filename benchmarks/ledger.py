"""Finished measurements, kept so that an interrupted benchmark goes on where it stopped."""

import hashlib
import json
from pathlib import Path

import crossgap

ROOT = Path(__file__).resolve().parents[1]


def results_folder():
    """A folder for this version of the source and the examples: stale figures go unused."""
    digest = hashlib.sha256()
    for folder in (Path(crossgap.__file__).parent, ROOT / "examples"):
        for path in sorted([*folder.rglob("*.py"), *folder.rglob("*.xml")]):
            digest.update(path.read_bytes())
    folder = ROOT / "runs" / "benchmarks" / digest.hexdigest()[:10]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class Ledger:
    """JSON results by key, one a line."""

    def __init__(self, name):
        self._path = results_folder() / f"{name}.jsonl"
        lines = self._path.read_text().splitlines() if self._path.exists() else []
        self._results = {json.dumps(key): result for key, result in map(json.loads, lines)}

    def recall(self, measure, *key):
        """`measure(*key)`, run only if it has not been before."""
        name = json.dumps(key)
        if name not in self._results:
            self._results[name] = measure(*key)
            with self._path.open("a") as file:
                print(json.dumps([key, self._results[name]]), file=file)
        return self._results[name]
