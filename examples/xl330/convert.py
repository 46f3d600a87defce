"""Turn Rhoban's JSON logs of an XL330 into CSV logs and a calibrate.toml.

python examples/xl330/convert.py RAW/*.json --out LOGS
crossgap calibrate LOGS/calibrate.toml LOGS --out DIR
"""

import argparse
import json
import math
import sys
from pathlib import Path

import tomli_w

from crossgap.runtime.log import LogWriter

DUTY_PER_RADIAN = 4096 / (2 * math.pi * 256 * 885)  # for each step of the gain register
STALL_TORQUE, VOLTS = 0.6, 7.4  # as in xl330.xml
FITTED = [
    "actuator.servo.strength",
    "actuator.back_emf.kv",
    "joint.axle.{armature,damping,frictionloss,offset}",
    "tendon.load.frictionloss",
    "action.delay",
]


def convert(sources, out):
    """Write a log for each source, and the settings that differ between them."""
    out.mkdir(parents=True)
    settings = {}
    for source in sources:
        raw = json.loads(source.read_bytes())
        if abs(raw["vin"] - VOLTS) > 0.2:
            sys.exit(f"{source} was logged at {raw['vin']} V, and xl330.xml is for {VOLTS} V")
        settings[source.stem] = {
            "actuator.servo.kp": STALL_TORQUE * DUTY_PER_RADIAN * raw["kp"],
            "body.arm.mass": raw["mass"],
            "body.arm.com": [0.0, 0.0, -raw["length"]],
        }
        with LogWriter(out / f"{source.stem}.csv") as log:
            for entry in raw["entries"]:
                off = not entry["torque_enable"]
                signals = {"axle.pos": entry["position"], "axle.vel": entry["speed"]}
                signals |= {"servo.cmd": entry["goal_position"], "servo.off": off}
                log.write(entry["timestamp"], signals | {"back_emf.cmd": 0, "back_emf.off": off})
    config = {
        "model": str(Path(__file__).resolve().with_name("xl330.xml")),
        "hold_out": "parts",  # every motion shows something else
        "parameters": {pattern: {} for pattern in FITTED},
        "logs": settings,
    }
    (out / "calibrate.toml").write_text(tomli_w.dumps(config), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, metavar="JSON")
    parser.add_argument("--out", type=Path, required=True, help="a new folder")
    arguments = parser.parse_args()
    try:
        convert(arguments.sources, arguments.out)
    except (OSError, ValueError, KeyError) as error:
        sys.exit(f"cannot convert these logs: {error!r}")
