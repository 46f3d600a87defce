import os
import subprocess
import sys
import zipfile
from pathlib import Path

import crossgap

ROOT = Path(__file__).parents[1]


def test_every_public_name_loads():
    assert {getattr(crossgap, name) is not None for name in dir(crossgap)} == {True}


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    job = (
        "import crossgap; print(crossgap.__file__);"
        "run = crossgap.train('push', out='run', settings={'steps': 2500, 'validations': 1});"
        "crossgap.write_report(run, trials=1)"
    )
    environment = os.environ | {"PYTHONPATH": str(site)}
    output = subprocess.check_output([sys.executable, "-c", job], cwd=tmp_path, env=environment)
    assert output.decode().startswith(str(site))
    assert (site / "crossgap" / "py.typed").exists()
    assert "push under rfi" in (tmp_path / "run" / "report.html").read_text()
