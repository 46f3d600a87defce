"""`crossgap evaluate`."""

from crossgap.cli.options import AsJson, EpisodeSeed, MovedTask, OtherRegime, RunFolder, Trials
from crossgap.cli.tables import print_table


def evaluate(
    run: RunFolder,
    trials: Trials = 50,
    seed: EpisodeSeed = 0,
    regime: OtherRegime = None,
    task: MovedTask = None,
    as_json: AsJson = False,
) -> None:
    """Print the paper's table for a run, from the reference physics."""
    from crossgap.runs.run import Run

    opened = Run(run, task)
    evaluation = opened.evaluate(trials, seed, regime)
    if as_json:
        print(evaluation.model_dump_json())
    else:
        print_table(f"{opened.config.task.label}: {evaluation.caption()}", *evaluation.table())
