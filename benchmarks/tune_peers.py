"""Race every SBX recipe on a seed that `time_to_success.py` does not use."""

import argparse

from ledger import Ledger
from race.launch import race
from race.recipes import RECIPES

TUNING_SEED = 100


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("regime")
    parser.add_argument("--recipes", nargs="+", choices=RECIPES, default=list(RECIPES))
    parser.add_argument("--cap", type=float, default=90, help="seconds; shrinks to the best so far")
    options = parser.parse_args()
    ledger, cap = Ledger("tune_peers"), options.cap
    for name in options.recipes:
        job = "sbx", options.task, options.regime, TUNING_SEED, cap, RECIPES[name]
        result = ledger.recall(race, *job)
        if result["reached"]:
            cap = min(cap, result["seconds"])
        bound = "" if result["reached"] else "more than "
        print(f"{name}: {bound}{result['seconds']:.1f} s, {result['steps']:,} steps", flush=True)


if __name__ == "__main__":
    main()
