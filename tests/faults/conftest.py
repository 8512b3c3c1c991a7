import shutil

import pytest

from tests.libraries import copy_clips, run_inline
from vidann import Library


@pytest.fixture(scope="session")
def tagged(clips, tmp_path_factory):
    return copy_clips(clips, tmp_path_factory.mktemp("tagged"))


@pytest.fixture(scope="session")
def sound_home(tagged, tmp_path_factory):
    home = tmp_path_factory.mktemp("sound") / "library"
    with run_inline(Library(home, processes=1)) as library:
        library.run(tagged)
    return home


@pytest.fixture
def home(sound_home, tmp_path):
    """A copy of a library that has learnt from `cat-1.mp4` to `rocket-4.mp4`."""
    return shutil.copytree(sound_home, tmp_path / "library")


@pytest.fixture
def library(home):
    with run_inline(Library(home, processes=1)) as library:
        yield library
