import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from toys import Cart, fixed, started

from crossgap import CrossgapError, Range, Regime, scaled, uniform
from crossgap.sim.ranges import matching

LEVELS = np.linspace(0, 0.999, 50)


@given(st.floats(0.01, 5), st.floats(0.01, 5))
def test_quantiles_match_scipy(low, width):
    flat, log = uniform(low, low + width), scaled(low, low + width, log=True)
    np.testing.assert_allclose(flat.quantile(LEVELS), stats.uniform(low, width).ppf(LEVELS))
    np.testing.assert_allclose(log.quantile(LEVELS), stats.loguniform(low, low + width).ppf(LEVELS))


def test_weighted_values():
    levels = (np.arange(1000) + 0.5) / 1000
    draws = Range(values=(5, 7), weights=(1, 3)).quantile(levels)
    assert ((draws == 5).sum(), (draws == 7).sum()) == (250, 750)


def test_patterns():
    names = ["a.j1.x", "a.j12.x", "a.k[0].x", "b.j1.y"]
    assert matching("a.j?.x", names) == ["a.j1.x"]
    assert matching("*.j1.{x, y}", names) == ["a.j1.x", "b.j1.y"]
    assert matching("a.k[0].*", names) == ["a.k[0].x"]


@pytest.mark.parametrize("shared", [True, False])
def test_sharing_a_draw_is_explicit(shared):
    """Pitfall 2."""
    regime = Regime(parameters={"geom.*_finger.friction": uniform(0.2, 1, shared=shared)})
    left, right = started("reach", regime, 20).parameters["geom.*_finger.friction"].T
    assert np.array_equal(left, right) == shared
    assert left.std() > 0.1


def test_the_last_pattern_wins():
    regime = Regime(extends=("dr",), parameters={"joint.j1.damping": uniform(7, 7)})
    parameters = started("reach", regime, 8).parameters
    assert (parameters["joint.j1.damping"] == 7).all()
    assert parameters["joint.j0.damping"].std() > 0


@pytest.mark.parametrize(
    ("regime", "kinds"),
    [
        ("nr", set()),
        ("rfi", {"joint"}),
        ("erfi", {"joint", "forces"}),
        ("rfi+", {"joint", "sensor"}),
        ("dr", {"sensor", "body", "actuator", "action", "loop"}),
        ("moderate", {"joint", "forces", "sensor", "body", "actuator", "action", "loop"}),
    ],
)
def test_a_new_task_gets_every_regime(regime, kinds):
    parameters = started(Cart, regime, 16).parameters
    varying = np.flatnonzero(np.ptp(parameters.values, axis=0) > 0)
    assert {parameters.names[column].split(".")[0] for column in varying} == kinds


def test_moderate_keeps_to_the_suggested_ranges_where_a_task_has_wider_ones():
    moderate, wide = (started("slide", name, 64).parameters for name in ("moderate", "dr"))
    assert (
        0.1
        < np.ptp(moderate["geom.puck.friction"])
        < 0.3 * 0.6
        < np.ptp(wide["geom.puck.friction"])
    )
    assert np.ptp(moderate["servo.period"]) == 0 < np.ptp(wide["servo.period"])


CLEAN = 'extends = "rfi"\n[parameters."body.cart.mass"]\nrange = [0.5, 2.0]\nmode = "scale"\n'


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('"body.cart.mass"', "body.cart.mass"),
        'extends = ["RFI"]\n[parameters]\nbody.cart.mass = { range = [0.5, 2], mode = "scale" }',
    ],
)
def test_files_as_people_write_them(tmp_path, text):
    (tmp_path / "mine.toml").write_bytes(text.encode())
    expected = Regime(name="mine", extends=("rfi",), parameters={"body.cart.mass": scaled(0.5, 2)})
    assert Regime.load(tmp_path / "mine.toml") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.5, 2.0", "2.0, 0.5"), "body.cart.mass.*reversed"),
        (CLEAN.replace("range", "rnage"), "did you mean 'range'"),
        (CLEAN.replace("extends", "extend"), "did you mean 'extends'"),
        (CLEAN.replace("parameters", "paramters"), "did you mean 'parameters'"),
        (CLEAN.replace("rfi", "rif"), "unknown regime 'rif'"),
        (CLEAN.replace("cart", "kart"), "nearest are body.cart.mass"),
        (CLEAN.replace("0.5", "0"), "must be above 0"),
        (CLEAN.replace("0.5", "nan"), "finite"),
        (CLEAN.replace("0.5", "0,5"), "range"),
        (CLEAN + "values = [1]", "either range"),
        (CLEAN + "weights = [1]", "one weight for each"),
        (CLEAN.replace("0.5", "-1") + 'distribution = "log-uniform"', "above zero"),
        ('[parameters]\n"body.cart.mass" = [1, 2]', "must be a table"),
        ("range = ", "not valid TOML"),
        ("", "neither"),
        ("#" * 2_000_000, "at most"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_name_their_fault(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(CrossgapError, match=message):
        started(Cart, tmp_path / "bad.toml")


def test_an_endless_delay_is_refused():
    with pytest.raises(CrossgapError, match="at most 100"):
        started(Cart, fixed({"action.delay": 1e9}))
