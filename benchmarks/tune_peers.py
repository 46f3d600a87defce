"""Race every SBX recipe on seeds that `time_to_success.py` does not use."""

import argparse

from ledger import Ledger
from race.launch import race
from race.recipes import RECIPES

TUNING_SEEDS = (100, 101)


def total_seconds(ledger, task, regime, recipe, cap):
    """The time to success summed over the seeds, or None if it passes `cap`."""
    total = 0.0
    for seed in TUNING_SEEDS:
        result = ledger.recall(race, "sbx", task, regime, seed, cap - total, recipe)
        total += result["seconds"]
        if not result["reached"] or total > cap:
            return None
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("regime")
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--cap", type=float, default=180, help="seconds; shrinks to the best total")
    options = parser.parse_args()
    ledger, cap = Ledger("tune_peers"), options.cap
    for name in options.recipes:
        total = total_seconds(ledger, options.task, options.regime, RECIPES[name], cap)
        cap = total or cap
        print(f"{name}: {'' if total else 'more than '}{cap:.1f} s over the seeds", flush=True)


if __name__ == "__main__":
    main()
