from pathlib import Path

import pytest
from toys import SWING_UP

from crossgap import CrossgapError, load_task

FILE = SWING_UP.removesuffix(":SwingUp")


@pytest.mark.parametrize("source", [SWING_UP, FILE])
def test_a_task_file_loads(source):
    assert type(load_task(source)).__name__ == "SwingUp"


def test_the_tutorial_stays_under_sixty_lines():
    assert len(Path(FILE).read_text().splitlines()) < 60


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("psuh", "did you mean 'push'"),
        ("absent.py:Task", "no task file absent.py"),
        (f"{FILE}:Swingup", "did you mean 'SwingUp'"),
        (str(Path(__file__).parents[1] / "toys.py"), r"name the class.*Cart, .*Plain"),
    ],
)
def test_wrong_names(source, message):
    with pytest.raises(CrossgapError, match=message):
        load_task(source)


def test_a_missing_method_is_named(tmp_path):
    (tmp_path / "idle.py").write_text("import crossgap\nclass Idle(crossgap.Task): ...")
    with pytest.raises(CrossgapError, match="Idle must define score"):
        load_task(f"{tmp_path}/idle.py:Idle")
