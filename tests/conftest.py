import os
import tempfile

import pytest
from hypothesis import settings
from toys import QUICK, Cart

import crossgap

os.environ["PJRT_NPROC"] = "1"  # some tests use JAX before any training starts it
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # and some import ONNX Runtime themselves
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


def pytest_configure(config):
    """Many tests compile the same updates, so all their processes share one cache."""
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        cache = tempfile.TemporaryDirectory()
        config.add_cleanup(cache.cleanup)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = cache.name
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"


@pytest.fixture(scope="session")
def cart_run(tmp_path_factory):
    """A finished run that tests read but never change."""
    folder = tmp_path_factory.mktemp("shared") / "cart"
    return crossgap.train(Cart, regime="dr", out=folder, settings=QUICK | {"steps": 12_000})


@pytest.fixture(scope="session")
def cart_policy(cart_run, tmp_path_factory):
    """That run, exported."""
    return crossgap.export_policy(cart_run, tmp_path_factory.mktemp("onnx") / "cart.onnx").path
