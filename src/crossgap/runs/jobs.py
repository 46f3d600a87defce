"""A unit of work for another process: finish a run, then judge it in some worlds."""

import hashlib
from pathlib import Path

from pydantic import BaseModel

from crossgap.arrays import Array
from crossgap.evaluate.evaluation import Evaluation
from crossgap.evaluate.worlds.world import World
from crossgap.files import write_text
from crossgap.runs.run import Run, read_records
from crossgap.sim.scene import Scene

_PATHS_KEPT = 5


class Judgement(BaseModel):
    """An evaluation, and the paths (m) of a traced point in its first trials of each goal."""

    evaluation: Evaluation
    paths: list[list[list[float]]]


class Test(BaseModel):
    """`trials` for each goal, in a world or else under the run's own regime."""

    world: World | None
    trials: int

    def path(self, run: Path) -> Path:
        """Where a run keeps the judgement. Another world or number of trials has another file."""
        digest = hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[
            :12
        ]
        return run / "evaluations" / f"{digest}.json"

    def read(self, run: Path) -> Judgement:
        """The judgement that `judge` saved."""
        return read_records(self.path(run), Judgement, lines=False)[0]

    def judge(self, run: Run) -> None:
        """Run the trials and save the result. Runs with one seed meet the same episodes."""
        traced = run.task.traced

        def point(scene: Scene) -> Array:
            if traced:
                return scene.site_pos(traced)
            return scene.field("site_xpos" if scene.model.nsite else "xipos")[:, -1]

        trials = run.trials(self.trials, run.config.seed, self.world, {"point": point})
        points, lengths = trials.episodes.records["point"].round(4), trials.episodes.length
        rows = [row for row in range(len(lengths)) if row % self.trials < _PATHS_KEPT]
        paths = [points[: lengths[row] + 1, row].tolist() for row in rows]
        judgement = Judgement(evaluation=trials.evaluation(), paths=paths)
        self.path(run.path).parent.mkdir(exist_ok=True)
        write_text(self.path(run.path), judgement.model_dump_json())


class Job(BaseModel):
    """What a worker does.

    Attributes:
        folder: a run that has its config.
        tests: to judge it by.
        task: where its task is, if not where the config says.
        threads: for the physics.
    """

    folder: Path
    tests: list[Test] = []
    task: str | None = None
    threads: int = 1

    @property
    def done(self) -> bool:
        """Whether nothing is left to do."""
        return Run(self.folder).finished and all(t.path(self.folder).exists() for t in self.tests)
