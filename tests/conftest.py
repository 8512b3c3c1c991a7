import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

from stack.services import OFFLINE

pytest_plugins = ["tests.servers"]
# A developer's own library must never reach a test. The paper's encoder is quick, and needs no download.
for name in [name for name in os.environ if name.startswith("VIDANN_")]:
    del os.environ[name]
os.environ.update(OFFLINE, VIDANN_ENCODER="jec")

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


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    from vidann.demo.clips import make_clips

    return make_clips(tmp_path_factory.mktemp("clips"))


@pytest.fixture
def open_inline():
    """Opens libraries that run their tasks in the test's own process, and closes them after it."""
    from tests.libraries import run_inline
    from vidann import Library

    with ExitStack() as opened:
        yield lambda home, **settings: run_inline(opened.enter_context(Library(home, **{"processes": 1} | settings)))
