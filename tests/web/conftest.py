import shutil

import pytest

from tests.libraries import copy_clips, run_inline
from vidann import Library


@pytest.fixture(scope="session")
def taught_home(clips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    with run_inline(Library(folder / "library", processes=1)) as library:
        library.run(copy_clips(clips, folder / "videos"), clips.new)
    return folder / "library"


@pytest.fixture
def taught(taught_home, tmp_path):
    """A copy of a library that has learnt from `cat-1.mp4` to `rocket-4.mp4`, and has annotated the new clips."""
    with run_inline(Library(shutil.copytree(taught_home, tmp_path / "library"), processes=1)) as library:
        yield library


@pytest.fixture(params=["embedded", "shared"])
def either_side(request, tmp_path):
    """The settings of an empty library: SQLite and a folder, or PostgreSQL and a bucket."""
    settings = {"home": tmp_path / "library", "processes": 1}
    if request.param == "shared":
        bucket = request.getfixturevalue("bucket")
        settings |= bucket.settings | {"object_store": f"s3://{bucket.name}/library"}
        settings["database_url"] = request.getfixturevalue("database_url")
    return settings
