import pytest


@pytest.fixture(params=["embedded", "servers"])
def open_library(request, tmp_path, open_inline):
    """Each call opens the same library anew, with a memory of its own, as another process would."""
    shared = {}
    if request.param == "servers":
        bucket = request.getfixturevalue("bucket")
        url = request.getfixturevalue("database_url")
        shared = {"database_url": url, "object_store": f"s3://{bucket.name}/library", **bucket.settings}
    return lambda **settings: open_inline(tmp_path / "library", **shared | settings)


@pytest.fixture
def library(open_library):
    return open_library()
