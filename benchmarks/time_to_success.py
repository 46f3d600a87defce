"""Wall time from process start to a policy that succeeds, for crossgap and its peers.

Needs `pip install '.[peers]'`. docs/performance.md gives the rules and the figures.
"""

import argparse
import json
import statistics
import sys
import tempfile

from ledger import Ledger
from race.launch import race
from race.recipes import best_recipe

TARGETS = {"sbx": 2, "sbx-reference": 8, "sb3": 20}
CASES = {
    "sbx": [("push", "rfi"), ("push", "dr"), ("slide", "rfi"), ("swing-up", "dr")],
    "sbx-reference": [("push", "rfi")],
    "sb3": [("push", "rfi")],
}
CAP_FACTOR = 1.5
OUR_CAP = 3600


def warm_seconds(task, regime, seed, steps):
    """Our time to the same step when JAX's compilation cache is already filled."""
    with tempfile.TemporaryDirectory() as cache:
        race("crossgap", task, regime, seed, OUR_CAP, cache=cache, known_steps=4096)
        return race("crossgap", task, regime, seed, OUR_CAP, cache=cache, known_steps=steps)[
            "seconds"
        ]


def run_seed(ledger, peer, task, regime, seed):
    ours = ledger.recall(race, "crossgap", task, regime, seed, OUR_CAP)
    cap = CAP_FACTOR * TARGETS[peer] * ours["seconds"]
    recipe = None if peer == "sb3" else best_recipe(task, regime)
    theirs = ledger.recall(race, peer, task, regime, seed, cap, recipe)
    peer_seconds = theirs["seconds"] if theirs["reached"] else cap
    result = {
        "seed": seed,
        "seconds": ours["seconds"] if ours["reached"] else None,
        "peer_seconds": peer_seconds,
        "peer_capped": not theirs["reached"],
        "speedup": peer_seconds / ours["seconds"] if ours["reached"] else 0.0,
    }
    print(peer, task, regime, result, file=sys.stderr, flush=True)
    return result


def run_case(ledger, peer, task, regime, seeds):
    runs = [run_seed(ledger, peer, task, regime, seed) for seed in range(seeds)]
    speedups = [run["speedup"] for run in runs]
    uncapped = [float("inf") if run["peer_capped"] else run["speedup"] for run in runs]
    first = ledger.recall(race, "crossgap", task, regime, 0, OUR_CAP)
    return {
        "task": task,
        "regime": regime,
        "peer": peer,
        "speedup": statistics.median(speedups),
        "speedup_range": [min(speedups), max(speedups)],
        "is_lower_bound": statistics.median(uncapped) > statistics.median(speedups),
        "target": TARGETS[peer],
        "seed_0_cold_seconds": first["seconds"],
        "seed_0_warm_seconds": ledger.recall(warm_seconds, task, regime, 0, first["steps"]),
        "seeds": runs,
    }


def print_table(rows):
    print(
        "| Case | Peer | crossgap (s) | Seed 0, warm (s) | Peer (s) | Speed-up | Range | Target |"
    )
    print("|---" * 8 + "|")
    for row in rows:
        ours = ", ".join(
            f"{run['seconds']:.1f}" if run["seconds"] else "failed" for run in row["seeds"]
        )
        theirs = ", ".join(
            f"{'>' * run['peer_capped']}{run['peer_seconds']:.0f}" for run in row["seeds"]
        )
        low, high = row["speedup_range"]
        print(
            f"| {row['task']}, {row['regime']} | {row['peer']} | {ours} "
            f"| {row['seed_0_warm_seconds']:.1f} | {theirs} "
            f"| {'≥' * row['is_lower_bound']}{row['speedup']:.1f}× "
            f"| {low:.1f}–{high:.1f} | {row['target']}× |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", help="push, slide, swing-up, hopper, or any task with --regime")
    parser.add_argument("--regime")
    parser.add_argument("--peer", choices=TARGETS)
    parser.add_argument("--seeds", type=int, help="default: 5 against sbx, otherwise 1")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    jobs = [
        (peer, task, regime)
        for peer, cases in CASES.items()
        for task, regime in cases
        if options.peer in (None, peer)
        and options.task in (None, task)
        and options.regime in (None, regime)
    ]
    if not jobs and not (options.task and options.regime):
        parser.error("no standard case matches; give both --task and --regime for another")
    jobs = jobs or [(options.peer or "sbx", options.task, options.regime)]
    ledger = Ledger("time_to_success")
    rows = [run_case(ledger, *job, options.seeds or (5 if job[0] == "sbx" else 1)) for job in jobs]
    print(json.dumps(rows, indent=1)) if options.json else print_table(rows)


if __name__ == "__main__":
    main()
