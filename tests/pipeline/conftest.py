import pytest

from tests.libraries import copy_clips, run_inline
from vidann import Library


@pytest.fixture
def open_library(tmp_path):
    opened = []

    def open_(name="library", **settings):
        opened.append(run_inline(Library(tmp_path / name, processes=1, **settings)))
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
