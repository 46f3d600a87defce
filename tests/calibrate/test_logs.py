"""Pitfall 22: logs bind by name, in any order, at any rate and as people save them."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs import as_text, drive, pendulum, real, saved
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from crossgap import CrossgapError
from crossgap.calibrate.logs.binding import expanded
from crossgap.calibrate.logs.log import read_log
from crossgap.calibrate.logs.signals import held_mean, white_noise
from crossgap.calibrate.logs.windows import cut_windows
from crossgap.calibrate.settings import Column
from crossgap.calibrate.subject import BareModel, Robot
from crossgap.runtime.log import LogWriter

CLEAN = drive(real(), seconds=3)
TEXT = as_text(CLEAN)
LINES = TEXT.splitlines(keepends=True)


def robot_of(folder, xml):
    return Robot(BareModel(saved(folder, "robot.xml", xml), None))


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    return robot_of(tmp_path_factory.mktemp("robot"), pendulum())


def assert_clean(log, atol=1e-12):
    read = np.column_stack([log.time, log.state, log.commands])
    np.testing.assert_allclose(read, np.column_stack(list(CLEAN.values())), atol=atol)
    assert (log.gaps, log.incomplete, len(log.stretches)) == (0, 0, 1)


def changed(name, row, value):
    column = CLEAN[name].copy()
    column[row] = value
    return CLEAN | {name: column}


SPELLINGS = {
    "reordered": as_text(dict(reversed(CLEAN.items())) | {"note": CLEAN["time"]}),
    "tabs": as_text(CLEAN, "\t"),
    "decimal commas": LINES[0].replace(",", ";")
    + as_text(CLEAN, ";")[len(LINES[0]) :].replace(".", ","),
    "mark, title, capitals": "\ufeffBench 3, Monday\n\n" + TEXT.upper().replace("\n", "\r\n"),
    "spaces and empty rows": TEXT.replace(",", ", ").replace("\n", "\n,,,\n\n"),
    "underscores": TEXT.replace("hinge.", "hinge_").replace("motor.", "hinge_"),
    "savetxt": "# " + TEXT,
    "epoch": as_text(CLEAN | {"time": CLEAN["time"] + 1.7e9}),
    "epoch in ns": as_text(CLEAN | {"time": (CLEAN["time"] + 1.7e9) * 1e9}),
    "dates": LINES[0]
    + "".join(
        f"2026-03-01T10:00:{time:06.3f}{line[line.index(',') :]}"
        for time, line in zip(CLEAN["time"], LINES[1:], strict=True)
    ),
    "units in a row": as_text(CLEAN | {"time": CLEAN["time"] * 1000}).replace(
        "\n", "\n[ms],rad,rad/s,-\n", 1
    ),
    "units in the header": as_text(
        {
            "time (ms)": CLEAN["time"] * 1000,
            "hinge.pos [deg]": np.degrees(CLEAN["hinge.pos"]),
            "hinge.vel [rpm]": CLEAN["hinge.vel"] * 30 / np.pi,
            "motor.cmd (Nm)": CLEAN["motor.cmd"],
        }
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_text_is_read_as_people_save_it(spelling, robot, tmp_path):
    assert_clean(read_log(saved(tmp_path, "log.csv", SPELLINGS[spelling]), robot, {}), 1e-6)


def test_parquet_npz_and_our_own_writer_agree(robot, tmp_path):
    pl.DataFrame(CLEAN).write_parquet(tmp_path / "log.parquet")
    np.savez(tmp_path / "log.npz", **CLEAN)
    with LogWriter(tmp_path / "log.csv") as writer:
        for time, *cells in zip(*CLEAN.values(), strict=True):
            writer.write(time, dict(zip(list(CLEAN)[1:], cells, strict=True)))
        assert_clean(read_log(tmp_path / "log.csv", robot, {}))  # whole even before it is closed
    for name in ("log.parquet", "log.npz"):
        assert_clean(read_log(tmp_path / name, robot, {}))
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-200])
        with pytest.raises(CrossgapError, match=f"{name} is truncated"):
            read_log(tmp_path / name, robot, {})


@pytest.mark.parametrize("ros", [1, 2])
def test_bags_bind_joints_by_name(ros, robot, tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC if ros == 1 else Stores.LATEST)
    path, kind = tmp_path / ("run.bag" if ros == 1 else "run"), "sensor_msgs/msg/JointState"
    serialize = store.serialize_ros1 if ros == 1 else store.serialize_cdr
    nothing = np.empty(0)
    with rosbag1.Writer(path) if ros == 1 else rosbag2.Writer(path, version=9) as bag:
        states, commands = (
            bag.add_connection(topic, kind, typestore=store)
            for topic in ("/joint_states", "/command")
        )
        for row, (time, position, velocity, torque) in enumerate(zip(*CLEAN.values(), strict=True)):
            now = 1_700_000_000 * 10**9 + round(time * 1e9)
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(now, 10**9))
            header = store.types["std_msgs/msg/Header"](*[row][: ros == 1], stamp, "")
            order = slice(None, None, 1 if row % 2 else -1)
            fields = np.array([[position, 9.0], [velocity, 9.0]])[:, order].copy()
            state = store.types[kind](header, ["hinge", "other"][order], *fields, nothing)
            command = store.types[kind](header, ["hinge"], nothing, nothing, np.array([torque]))
            bag.write(states, now + row % 7 * 10**5, serialize(state, kind))
            bag.write(commands, now + 10**6, serialize(command, kind))
    assert_clean(read_log(path, robot, {}), 1e-8)
    stored = path if ros == 1 else next(path.glob("*.db3"))
    stored.write_bytes(stored.read_bytes()[: stored.stat().st_size // 2])
    with pytest.raises(CrossgapError, match=r"run(\.bag)? is truncated"):
        read_log(path, robot, {})


def test_columns_map_names_units_and_signs(robot, tmp_path):
    theirs = {
        "t": CLEAN["time"] * 1000,
        "q": 10 - np.degrees(CLEAN["hinge.pos"]),
        "hinge.vel": np.degrees(CLEAN["hinge.vel"]),
        "amps": CLEAN["motor.cmd"] / 0.4,
    }
    columns = {
        "time": Column(name="t", unit="ms"),
        "*.pos": Column(unit="deg"),
        "*.vel": Column(unit="deg/s"),
        "hinge.pos": Column(name="q", scale=-1, offset=np.radians(10)),
        "motor.cmd": Column(name="amps", scale=0.4),
    }
    assert_clean(read_log(saved(tmp_path, "log.csv", theirs), robot, expanded(columns, robot)))


DEGREES = {name: np.degrees(CLEAN[name]) for name in ("hinge.pos", "hinge.vel")}
FAULTS = {
    "missing": (TEXT.replace("hinge.pos", "hinge.poss"), "missing a column for hinge.pos.*poss"),
    "no time": (TEXT.replace("time", "tme"), "unknown column 'time'; did you mean 'tme'"),
    "ambiguous": (as_text(CLEAN | {"Hinge.Pos": CLEAN["time"]}), "'hinge.pos' is ambiguous"),
    "backwards": (as_text(changed("time", 40, 0.1)), "column 'time', row 42: time runs backwards"),
    "milliseconds": (as_text(CLEAN | {"time": CLEAN["time"] * 1e3}), "'time', row 3: .*seconds"),
    "degrees": (as_text(CLEAN | DEGREES), r"column 'hinge.pos', row \d+: .* looks like degrees"),
    "speed in degrees": (
        as_text(CLEAN | {"hinge.vel": DEGREES["hinge.vel"]}),
        r"column 'hinge.vel', row \d+: .* looks like degrees",
    ),
    "speed reversed": (as_text(CLEAN | {"hinge.vel": -CLEAN["hinge.vel"]}), "units and signs"),
    "still": (
        as_text(CLEAN | {"hinge.pos": np.random.default_rng(0).normal(1, 1e-3, 300)}),
        "column 'hinge.pos', row 2: there is no motion from here to row 301",
    ),
    "truncated": (TEXT[:-30], "column 'motor.cmd', row 301: the file is truncated"),
    "word": (as_text(changed("motor.cmd", 5, 7.0)).replace(",7.0\n", ",oops\n"), "row 7: 'oops'"),
    "infinite": (as_text(changed("hinge.vel", 5, np.inf)), "'hinge.vel', row 7: inf"),
    "long row": ("".join([*LINES[:9], LINES[9].replace(".", ","), *LINES[10:]]), "row 10: .*more"),
    "thousands": (as_text(CLEAN, "\t").replace("\n1.0\t", "\n1,000\t"), "row 102: the comma"),
    "newer": (as_text(CLEAN | {"format_version": CLEAN["time"] * 0 + 2}), "upgrade crossgap"),
    "header only": (LINES[0], "has 0 rows"),
    "empty": ("", "is empty"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_named_with_its_place(fault, robot, tmp_path):
    text, message = FAULTS[fault]
    with pytest.raises(CrossgapError, match=f"log.csv.*{message}"):
        read_log(saved(tmp_path, "log.csv", text), robot, {})


def test_a_floating_base_is_refused_but_a_loose_object_is_not(tmp_path):
    path, ball = saved(tmp_path, "log.csv", TEXT), '<freejoint name="root"/><geom size="0.1"/>'
    loose = robot_of(tmp_path, pendulum(world=f"<body>{ball}</body>"))
    assert read_log(path, loose, {}).logged.sum() == 2
    floating = pendulum(world=f"<body>{ball}").replace("</worldbody>", "</body></worldbody>")
    with pytest.raises(CrossgapError, match=r"free joint 'root'\. Fix the base"):
        read_log(path, robot_of(tmp_path, floating), {})


def test_gaps_and_empty_cells_split_windows_and_are_counted(robot, tmp_path):
    columns = {
        name: np.delete(c, range(70, 90)) for name, c in changed("motor.cmd", 222, np.nan).items()
    }
    log = read_log(saved(tmp_path, "log.csv", as_text(columns).replace("nan", "")), robot, {})
    assert (log.gaps, log.incomplete) == (1, 1)
    windows = cut_windows([log], robot, 0.5, 0.1)
    starts, ends = log.time[windows.first], log.time[windows.rows.max(axis=1)]
    for hole in (0.8, 2.22):
        assert not ((starts < hole) & (hole < ends)).any()
    unknown_commands = 3 * 0.05
    assert (ends - starts).sum() == pytest.approx(2.99 - 0.21 - 0.02 - unknown_commands, abs=0.02)


def test_wrapped_angles_and_a_filtered_speed_are_put_right(robot, tmp_path):
    angle = CLEAN["hinge.pos"] + np.pi
    late = np.concatenate([np.zeros(3), CLEAN["hinge.vel"][:-3]])
    columns = CLEAN | {"hinge.pos": (angle + np.pi) % (2 * np.pi) - np.pi, "hinge.vel": late}
    log = read_log(saved(tmp_path, "log.csv", columns), robot, {})
    np.testing.assert_allclose(log.state[:, 0] - log.state[0, 0], angle - angle[0], atol=1e-9)
    assert log.lags == {"hinge.vel": pytest.approx(0.03)}
    np.testing.assert_allclose(log.state[:-3, 1], CLEAN["hinge.vel"][:-3])


@given(st.lists(st.tuples(st.integers(1, 9), st.floats(-5, 5)), min_size=1), st.integers(1, 12))
def test_held_means_equal_those_of_the_repeated_samples(samples, width):
    lengths, values = map(np.array, zip(*samples, strict=True))
    fine = np.concatenate([[values[0]] * width, values.repeat(lengths), [values[-1]] * width])
    count = len(fine) // width
    edges = width * np.arange(-1.0, count)
    means = held_mean(np.cumsum(lengths) - lengths, values[:, None], edges)[:, 0]
    np.testing.assert_allclose(means, fine[: count * width].reshape(-1, width).mean(1), atol=1e-9)


@given(st.floats(1e-4, 1), st.integers(0, 99))
def test_noise_is_told_from_smooth_motion(size, seed):
    signal = np.sin(np.arange(3000) / 100) + np.random.default_rng(seed).normal(0, size, 3000)
    assert white_noise(signal) == pytest.approx(size, rel=0.08)
