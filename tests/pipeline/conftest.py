import pytest

from tests.libraries import copy_clips


@pytest.fixture(params=["sqlite", "postgresql"])
def open_library(request, tmp_path, open_inline):
    """Opens the library under test, or by another name an embedded one to compare it with."""
    url = request.getfixturevalue("database_url") if request.param == "postgresql" else None

    def open_(name="library", **settings):
        return open_inline(tmp_path / name, **settings | {"database_url": url if name == "library" else None})

    return open_


@pytest.fixture
def library(open_library):
    return open_library()


@pytest.fixture
def folder(clips, tmp_path):
    """Twelve tagged clips, `cat-1.mp4` to `rocket-4.mp4`."""
    return copy_clips(clips, tmp_path / "videos")


@pytest.fixture
def learnt(library, folder):
    library.run(folder)
    return library
