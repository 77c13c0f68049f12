import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

REPOSITORY = Path(__file__).resolve().parents[1]

# Tests already fill the cores, one process each.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# readline exports this to xdist's workers, where it would fold the command's tables.
os.environ.pop("COLUMNS", None)


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """One cache for the whole test run, so that objects and exports are made once."""
    base = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        base = base.parent
    return Path(os.environ.setdefault("PTESIM_CACHE", str(base / "cache")))


@pytest.fixture(scope="session")
def repository():
    return REPOSITORY


@pytest.fixture(scope="session")
def shared():
    folder = REPOSITORY.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the outside test data, in ../shared, is absent")
    return folder
