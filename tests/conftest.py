import os
from pathlib import Path

import pytest
from hypothesis import settings

from stack.services import OFFLINE

pytest_plugins = ["tests.servers"]
os.environ.update(OFFLINE)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public labelled videos, which is not part of the repository."""
    folder = Path(os.environ.get("TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        from tests.servers import missing

        missing(f"no real data in {folder}; set TEST_DATA to its folder")
    return folder


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch):
    """A developer's own library and settings must never reach a test."""
    for name in [name for name in os.environ if name.startswith("VIDANN_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    from vidann.demo.clips import make_clips

    return make_clips(tmp_path_factory.mktemp("clips"))
