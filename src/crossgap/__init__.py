"""Train control policies in simulation that transfer to real robots.

Names are imported on first use, so importing crossgap loads neither JAX nor MuJoCo.
"""

import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crossgap import runtime as runtime
    from crossgap.calibrate.calibration import calibrate_model as calibrate_model
    from crossgap.calibrate.record.on_robot import record_on_robot as record_on_robot
    from crossgap.calibrate.record.recording import record as record
    from crossgap.checks.probe import check as check
    from crossgap.deploy.deployment import deploy_policy as deploy_policy
    from crossgap.deploy.driver import Robot as Robot
    from crossgap.deploy.results import Deployment as Deployment
    from crossgap.deploy.rig import RobotStopped as RobotStopped
    from crossgap.deploy.safety import Safety as Safety
    from crossgap.deploy.simulated.robot import SimulatedRobot as SimulatedRobot
    from crossgap.errors import CrossgapError as CrossgapError
    from crossgap.evaluate.worlds.world import World as World
    from crossgap.export.exporting import export_policy as export_policy
    from crossgap.export.on_robot import adapt_on_robot as adapt_on_robot
    from crossgap.report.page import write_report as write_report
    from crossgap.runs.adaptation import Adaptation as Adaptation
    from crossgap.runs.adaptation import adapt as adapt
    from crossgap.runs.run import Run as Run
    from crossgap.runs.training import train as train
    from crossgap.sim.controller import Controller as Controller
    from crossgap.sim.ranges import Range as Range
    from crossgap.sim.ranges import scaled as scaled
    from crossgap.sim.ranges import uniform as uniform
    from crossgap.sim.regime import Regime as Regime
    from crossgap.sim.scene import Scene as Scene
    from crossgap.sim.servo import VelocityServo as VelocityServo
    from crossgap.sim.simulator import Simulator as Simulator
    from crossgap.sim.task import Physics as Physics
    from crossgap.sim.task import Readings as Readings
    from crossgap.sim.task import Score as Score
    from crossgap.sim.task import Task as Task
    from crossgap.study.running import run_study as run_study
    from crossgap.tasks.loading import load_task as load_task

_EXPORTS = {
    "calibrate.calibration": ["calibrate_model"],
    "calibrate.record.on_robot": ["record_on_robot"],
    "calibrate.record.recording": ["record"],
    "checks.probe": ["check"],
    "deploy.deployment": ["deploy_policy"],
    "deploy.driver": ["Robot"],
    "deploy.results": ["Deployment"],
    "deploy.rig": ["RobotStopped"],
    "deploy.safety": ["Safety"],
    "deploy.simulated.robot": ["SimulatedRobot"],
    "errors": ["CrossgapError"],
    "evaluate.worlds.world": ["World"],
    "export.exporting": ["export_policy"],
    "export.on_robot": ["adapt_on_robot"],
    "report.page": ["write_report"],
    "runs.adaptation": ["Adaptation", "adapt"],
    "runs.run": ["Run"],
    "runs.training": ["train"],
    "sim.controller": ["Controller"],
    "sim.ranges": ["Range", "scaled", "uniform"],
    "sim.regime": ["Regime"],
    "sim.scene": ["Scene"],
    "sim.servo": ["VelocityServo"],
    "sim.simulator": ["Simulator"],
    "sim.task": ["Physics", "Readings", "Score", "Task"],
    "study.running": ["run_study"],
    "tasks.loading": ["load_task"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name == "runtime":
        return importlib.import_module("crossgap.runtime")
    if name not in _HOMES:
        raise AttributeError(f"module 'crossgap' has no attribute {name!r}")
    return getattr(importlib.import_module(f"crossgap.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)


if importlib.util.find_spec("gymnasium"):  # a robot's computer may have only the runtime's needs
    importlib.import_module("crossgap.envs.registration").register()
