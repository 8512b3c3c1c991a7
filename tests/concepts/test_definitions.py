import pytest

from vidann.concepts.definitions import Concept
from vidann.concepts.query import Words
from vidann.core.errors import InputError
from vidann.core.uploads import Metadata

BUS = Words.of(Metadata("A bus"))


@pytest.mark.parametrize("category", ["Autos & Vehicles", "autos and vehicles", "Autos &amp; Vehicles"])
def test_a_category_is_compared_leniently(category):
    assert Concept("Bus", "bus", "Autos&Vehicles").matches(BUS, category, 1)


def test_each_condition_can_turn_a_video_away():
    concept = Concept("Bus", "bus", "Autos", max_seconds=180)
    assert concept.matches(BUS, "Autos", 180)
    assert not concept.matches(BUS, "Autos", 181)
    assert not concept.matches(BUS, "", 1)
    assert not concept.matches(Words.of(Metadata("A van")), "Autos", 1)
    assert Concept("Bus", "bus").matches(BUS, "Music", 1e6)


@pytest.mark.parametrize(
    ("name", "prompt"),
    [("Boat_Ship", "boat ship"), ("TwoPeople", "two people"), ("iPhone", "iphone"), ("火车", "火车")],
)
def test_prompt(name, prompt):
    assert Concept(name, "x").prompt == prompt


@pytest.mark.parametrize("fields", [("_", "a"), ("a", "a &"), ("a", "a", "", 0), ("a", "a", "", 1, float("nan"))])
def test_a_concept_that_could_not_be_trained_is_refused(fields):
    with pytest.raises(InputError):
        Concept(*fields)
