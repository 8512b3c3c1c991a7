import numpy as np
import pytest

from vidann.core.errors import Unavailable
from vidann.features.encoders import ModelPlaces, load_text_tower, tag_vectors
from vidann.features.starter import starter_tags


@pytest.fixture
def without_a_model(tmp_path):
    return tag_vectors("siglip", ModelPlaces(tmp_path / "cache", weights=tmp_path))


def test_there_are_a_thousand_and_no_two_differ_only_in_number_or_spelling():
    tags = starter_tags()
    assert 1000 <= len(tags) <= 1200
    assert len({"".join(filter(str.isalnum, tag.lower())).removesuffix("s") for tag in tags}) == len(tags)


def test_their_vectors_need_no_model(without_a_model):
    """After changing the list, run `benchmarks/encoders.py DATA starter`."""
    assert np.linalg.norm(without_a_model(starter_tags()), axis=1) == pytest.approx(1, abs=1e-3)
    with pytest.raises(Unavailable):
        without_a_model(["a tag of the site's own"])


def test_their_vectors_are_the_towers(without_a_model):
    sample = [tag for tag in starter_tags() if tag.isalpha()][::50]
    tower = load_text_tower("siglip", ModelPlaces.default())
    fresh = tower.embed([without_a_model.prompt.format(tag) for tag in sample])
    assert (without_a_model(sample) * fresh).sum(axis=1).min() > 0.995
