"""ROS 1 and ROS 2 bags as tables."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.rosbag1 import ReaderError as Ros1Error
from rosbags.rosbag2 import ReaderError as Ros2Error
from rosbags.typesys import Stores, get_typestore

from crossgap.arrays import Array
from crossgap.calibrate.logs.signals import held_mean
from crossgap.calibrate.logs.table import MOST_ROWS, Table, require_size
from crossgap.errors import CrossgapError

_JOINT_STATE = "sensor_msgs/msg/JointState"
_SCALARS = {f"std_msgs/msg/{kind}" for kind in ("Float32", "Float64", "Bool")}
_ARRAYS = {f"std_msgs/msg/{kind}MultiArray" for kind in ("Float32", "Float64")}
_COMMAND = re.compile("cmd|command|target|goal|setpoint|desired", re.IGNORECASE)
_SHORT = {"position": "pos", "velocity": "vel"}
_STALE_INTERVALS = 3

# For each (topic, joint or index, field): the time it was recorded, its stamp and its value.
_Series = dict[tuple[str, str, str], list[tuple[int, int, float]]]


def read_bag(path: Path) -> Table:
    """One row for each message of the busiest topic of joint states.

    Columns are `<topic>/<joint>/<field>`, `<topic>/<index>` or `<topic>`. Joint states are also
    `<joint>.pos` and `<joint>.vel`, and those on a command topic are also `<joint>.cmd`.
    """
    series = _read_series(path)
    states = [key for key in series if key[2] == "position" and not _COMMAND.search(key[0])]
    if not states:
        raise CrossgapError(f"{path} has no sensor_msgs/JointState topic with measured positions")
    # Stamps are closer to the truth, but only if every message has one: clocks must not be mixed.
    clock = int(all(samples[0][1] for samples in series.values()))
    origin = min(samples[0][clock] for samples in series.values())
    clocks = {
        key: np.array([sample[clock] - origin for sample in samples]) / 1e9
        for key, samples in series.items()
    }
    times = clocks[max(states, key=lambda key: len(series[key]))]
    headings, cells = ["time"], [pl.Series(times)]
    for key, samples in series.items():
        topic, joint, field = key
        measured = bool(field) and not _COMMAND.search(topic)
        values = np.array([sample[2] for sample in samples])
        aliases = ["/".join(filter(None, key))]
        if measured and field in _SHORT:
            aliases.append(f"{joint}.{_SHORT[field]}")
        elif field and not measured and (values.any() or field == "position"):
            aliases.append(f"{joint}.cmd")
        headings += aliases
        cells += [pl.Series(_resampled(clocks[key], values, times, measured))] * len(aliases)
    return Table(path, headings, cells, np.arange(1, len(times) + 1))


def _read_series(path: Path) -> _Series:
    series: _Series = defaultdict(list)
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as reader:
            kinds = {_JOINT_STATE, *_SCALARS, *_ARRAYS}
            links = [link for link in reader.connections if link.msgtype in kinds]
            require_size(path, sum(link.msgcount for link in links), MOST_ROWS, "messages")
            for link, recorded, raw in reader.messages(links) if links else ():
                message: Any = reader.deserialize(raw, link.msgtype)
                stamp = 0
                if link.msgtype == _JOINT_STATE:
                    stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
                for joint, field, value in _values(message, link.msgtype):
                    series[link.topic, joint, field].append((recorded, stamp, float(value)))
    except (AnyReaderError, Ros1Error, Ros2Error, sqlite3.Error, FileNotFoundError) as error:
        raise CrossgapError(f"{path} is truncated, or is not a ROS bag: {error}") from None
    return series


def _values(message: Any, kind: str) -> Iterator[tuple[str, str, float]]:
    if kind in _SCALARS:
        yield "", "", message.data
    elif kind in _ARRAYS:
        yield from ((str(index), "", value) for index, value in enumerate(message.data))
    else:
        for field in ("position", "velocity", "effort"):
            for joint, value in zip(message.name, getattr(message, field), strict=False):
                yield joint, field, value


def _resampled(own: Array, values: Array, times: Array, measured: bool) -> Array:
    """Measurements are interpolated and commands are held. NaN where nothing was heard."""
    if np.array_equal(own, times):
        return values
    order = np.argsort(own, kind="stable")
    order = order[np.isfinite(values[order])]
    if not len(order):
        return np.full(len(times), np.nan)
    own, values = own[order], values[order]
    if measured:
        intervals = np.diff(own, append=np.inf)
        silent = intervals[np.searchsorted(own, times, "right") - 1]
        stale = (silent > _STALE_INTERVALS * np.median(intervals)) | (times > own[-1])
        return np.where(stale, np.nan, np.interp(times, own, values))
    distinct, index = np.unique(times, return_inverse=True)
    means = held_mean(own, values[:, None], np.append(distinct, distinct[-1] + 1e-3))[index, 0]
    return np.where(times < own[0], np.nan, means)
