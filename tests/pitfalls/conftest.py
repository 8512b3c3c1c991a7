import pytest

from tests.libraries import copy_clips, run_inline
from vidann import Library


@pytest.fixture
def library(tmp_path):
    with run_inline(Library(tmp_path / "library", processes=1)) as library:
        yield library


@pytest.fixture(scope="module")
def learnt(clips, tmp_path_factory):
    """Four tagged clips each of a cat, coffee and a rocket. Tests only ask it for suggestions."""
    home = tmp_path_factory.mktemp("learnt")
    with run_inline(Library(home / "library", processes=1)) as library:
        library.run(copy_clips(clips, home / "videos"))
        yield library
