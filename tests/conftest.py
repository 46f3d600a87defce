import os

import pytest
from hypothesis import settings
from toys import QUICK, Cart

import crossgap

os.environ["PJRT_NPROC"] = "1"  # some tests use JAX before any training starts it
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # and some import ONNX Runtime themselves
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def cart_run(tmp_path_factory):
    """A finished run that tests read but never change."""
    folder = tmp_path_factory.mktemp("shared") / "cart"
    return crossgap.train(Cart, regime="dr", out=folder, settings=QUICK | {"steps": 12_000})


@pytest.fixture(scope="session")
def cart_policy(cart_run, tmp_path_factory):
    """That run, exported."""
    return crossgap.export_policy(cart_run, tmp_path_factory.mktemp("onnx") / "cart.onnx").path
