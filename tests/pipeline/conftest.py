import pytest

from tests.libraries import copy_clips, run_inline
from vidann import Library


@pytest.fixture(params=["sqlite", "postgresql"])
def open_library(request, tmp_path):
    """Opens the library under test, or by another name an embedded one to compare it with."""
    url = request.getfixturevalue("database_url") if request.param == "postgresql" else None
    opened = []

    def open_(name="library", **settings):
        settings["database_url"] = url if name == "library" else None
        opened.append(run_inline(Library(tmp_path / name, **{"processes": 1} | settings)))
        return opened[-1]

    yield open_
    for library in opened:
        library.close()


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
