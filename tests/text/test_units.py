import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidann.core.uploads import Metadata
from vidann.text.phrases import Phrases
from vidann.text.terms import Kind, Writing
from vidann.text.units import Units


def spellings(text):
    units = Units.of([text])
    return [units.spelling(place, place) for place in range(len(units))]


def named(names, **metadata):
    writing = Writing.of([Metadata(**metadata)])
    finds = Phrases.of(names, np.arange(len(names))).find(writing)
    runs = zip(finds.tags, finds.firsts, finds.lasts, strict=True)
    return {names[tag]: writing.units.spelling(first, last) for tag, first, last in runs}


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("Hip-Hop, #live 2024!", ["Hip", "Hop", "live", "2024"]),
        ("C, C++ and F# #a#b", ["C", "C++", "and", "F#", "a", "b"]),
        ("see https://example.org/cats or me@example.org", ["see", "or"]),
        ("GTA5の夜景", ["GTA5", "の", "夜", "景"]),
        ("ต้ม", ["ต้", "ม"]),
        ("हिन्दी गाना", ["हिन्दी", "गाना"]),
        ("\u0301 \ud83d 🔥", []),
    ],
)
def test_units(text, units):
    assert spellings(text) == units


@pytest.mark.parametrize(
    ("name", "title", "spelling"),
    [
        ("hip hop", "Best #HipHop ever", "HipHop"),
        ("hiphop", "ＨＩＰ－ＨＯＰ", "HIP-HOP"),
        ("five nights at freddy's", "Five Nights at Freddy’s: part 2", "Five Nights at Freddy’s"),
        ("celine dion", "Céline Dion live", "Céline Dion"),
        ("Москва", "МОСКВА зимой", "МОСКВА"),
        ("烤鸭", "我们在北京吃烤鸭吧", "烤鸭"),
        ("ต้มยำ", "สูตรต้มยำกุ้ง", "ต้มยำ"),
        ("서울", "서울에서 하루", "서울"),
    ],
)
def test_a_name_is_found_however_it_is_written(name, title, spelling):
    assert named([name, "other"], title=title) == {name: spelling}


def test_what_is_no_find():
    assert named(["cat", "C", "C#", "C++", "🔥"], title="concatenate in C++ 🔥") == {"C++": "C++"}
    assert named(["red panda", "music"], title="red", description="panda", category="Music") == {}
    assert named(["red panda", "panda", "redpanda"], tags=("Red Panda",)).keys() == {"panda", "redpanda"}


phrases = st.lists(st.sampled_from(["ant", "bee", "cow", "北", "京"]), min_size=1, max_size=6).map(" ".join)


@given(st.lists(phrases, max_size=12, unique=True), phrases)
def test_finds_agree_with_a_search_for_each_name(names, title):
    assert named(names, title=title).keys() == {name for name in names if f" {name} " in f" {title} "}


@given(st.lists(st.text(max_size=12), max_size=4), st.text(max_size=12))
def test_a_text_is_read_alike_among_any_others(others, text):
    alone, together = Writing.of([Metadata(text)]).terms, Writing.of([*map(Metadata, others), Metadata(text)]).terms
    assert alone.hashes.tolist() == together.hashes[together.videos == len(others)].tolist()


def test_a_term_keeps_every_way_in_which_it_is_written():
    terms = Writing.of([Metadata("red panda", "a RedPanda", ("Red-Panda",), "red panda")]).terms
    assert terms.kinds.tolist().count(Kind.TITLE | Kind.DESCRIPTION | Kind.TAG) == 1
    assert terms.kinds.tolist().count(Kind.CATEGORY) == 1


def test_a_text_that_swells_when_normalised_is_cut_short():
    assert Units.of(["\ufdfa" * 5000, "x" * 5000]).sizes.sum() <= 2000
