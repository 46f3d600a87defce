"""The tables and figures of docs/results.md. It goes on from where it stopped."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import tomli_w
from ledger import ROOT, results_folder
from unseen_worlds import unseen_worlds

import crossgap
from crossgap.report.motion import record_motion
from crossgap.report.video import animation
from crossgap.study.design import Design
from crossgap.study.plots import ranking_plot

TASKS = ("reach", "push", "slide")
RECOMMENDED = "moderate"
LOOPS = [("reach", "severe"), ("slide", "severe")]


def seeds_of(values):
    return f"{np.mean(values):.2f} ({', '.join(f'{x:.2f}' for x in values)})"


def print_rankings(title, results):
    overall, *tasks = results.rankings
    print(f"\n{title}", *(f"{r.title}. {r.verdict}" for r in results.rankings), sep="\n")
    for entry in overall.entries:
        own = [next(e for e in task.entries if str(e) == str(entry)) for task in tasks]
        low, high = np.clip(entry.interval, 0, 1)
        cells = [str(entry), f"{entry.success:.2f} ({low:.2f}–{high:.2f})"]
        cells += [seeds_of(list(e.by_seed.values())) for e in own]
        print("|", " | ".join([*cells, f"{entry.cpu_seconds:.0f}"]), "|")


def paper(out):
    results = crossgap.run_study("paper", out=out)
    print_rankings("The built-in worlds", results)
    print("\nOwn regime")
    for ranking in results.rankings[1:]:
        for entry in ranking.entries:
            cells = [
                c
                for c in results.cells
                if (c.task, c.regime, c.method) == (ranking.title, entry.regime, entry.method)
            ]
            print(ranking.title, entry, seeds_of([cell.own.success_rate for cell in cells]))
    (ROOT / "docs/transfer.svg").write_bytes(ranking_plot(results.rankings[0]))


def recommended(out):
    design = Design(tasks=TASKS, regimes=("rfi", RECOMMENDED))
    results = crossgap.run_study(design, out=out)
    print_rankings("The built-in worlds", results)
    runs = [out / c.run for c in results.cells if (c.regime, c.seed) == (RECOMMENDED, 0)]
    clips = [
        record_motion(crossgap.Run(run), 1, 0, crossgap.World.load("worn")).clips()[-1]
        for run in runs[1:]
    ]
    (ROOT / "docs/tasks.gif").write_bytes(animation(clips, 480))
    with tempfile.TemporaryDirectory() as scratch:
        worlds = []
        for world in unseen_worlds():
            worlds.append(Path(scratch, f"{world.name}.toml"))
            worlds[-1].write_text(tomli_w.dumps(world.model_dump(include={"effects", "noisy"})))
        regimes = ("nr", "dr", "rfi", "rfi+", RECOMMENDED)
        results = crossgap.run_study(
            design, out=out, regimes=regimes, worlds=list(map(str, worlds)), world_trials=10
        )
    print_rankings("The unseen worlds", results)


def loop(out):
    for task, world in LOOPS:
        logs, fit = (out.parent / "loop" / f"{task}-{name}" for name in ("logs", "fit"))
        if not logs.exists():
            crossgap.record(task, logs, world=world)
        if not fit.exists():
            print(crossgap.calibrate_model(task, logs, fit).summary())
        regimes = ("rfi", RECOMMENDED, str(fit / "regime.toml"))
        design = Design(tasks=task, regimes=regimes, worlds=world)
        for entry in crossgap.run_study(design, out=out).rankings[0].entries:
            print(task, "in", world, entry, seeds_of(list(entry.by_seed.values())))


def main():
    parts = {part.__name__: part for part in (recommended, loop, paper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", nargs="+", choices=parts, default=parts)
    parser.add_argument("--out", type=Path, help="a study's folder, whose runs are reused")
    options = parser.parse_args()
    for name in options.part:
        parts[name](options.out or results_folder() / "study")


if __name__ == "__main__":
    main()
