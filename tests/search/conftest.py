import pytest

from tests.libraries import run_inline
from vidann import Library


@pytest.fixture(params=["embedded", "servers"])
def open_library(request, tmp_path):
    """Each call opens the same library anew, with a memory of its own, as another process would."""
    shared = {}
    if request.param == "servers":
        bucket = request.getfixturevalue("bucket")
        url = request.getfixturevalue("database_url")
        shared = {"database_url": url, "object_store": f"s3://{bucket.name}/library", **bucket.settings}
    opened = []

    def open_(**settings):
        opened.append(run_inline(Library(tmp_path / "library", **shared | {"processes": 1} | settings)))
        return opened[-1]

    yield open_
    for library in opened:
        library.close()


@pytest.fixture
def library(open_library):
    return open_library()
