import pytest

from vidann.core.uploads import Metadata
from vidann.text.words import MAX_WORDS, Annotation, content_words, withhold


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The cat and the fire", ["cat", "fire"]),
        ("Die Hard", ["die", "hard"]),
        ("The man who went to war", ["man", "went", "war"]),
        ("Die Katze und der Hund", ["katze", "hund"]),
        ("Le but pour la semaine et les autres", ["but", "semaine", "autres"]),
        ("Learn C++ and C# in 2024 https://example.org/a?b me@example.org", ["learn", "c++", "c#"]),
        ("北京的烤鸭", ["北京", "烤鸭"]),
        ("東京タワーの夜景", ["東京タワー", "夜景"]),
        ("สูตรต้มยำกุ้ง", ["สูตร", "ต้มยำ", "กุ้ง"]),
        ("हिन्दी गाना", ["हिन्दी", "गाना"]),
        ("half a \ud83d pair", ["half", "pair"]),
    ],
)
def test_content_words(text, words):
    assert list(content_words(text).values()) == words


def test_tags_pass_no_stop_list():
    annotation = Annotation.of(Metadata(title="The Who live", tags=("The Who", "IT", "Live", " - ")))
    assert annotation == Annotation({"the who": "The Who", "it": "IT", "live": "Live"}, {})


def test_a_long_description_gives_a_bounded_number_of_words_after_the_title():
    words = Annotation.of(Metadata("surfing", " ".join(f"word{n}" for n in range(10_000)))).words
    assert len(words) == MAX_WORDS
    assert next(iter(words)) == "surfing"


def test_a_withheld_tag_leaves_the_title_and_description_too():
    metadata = Metadata("HIP-HOP dance", "More hip hop, in 北京", ("Hip Hop", "hip-hop", "dance"))
    assert Annotation.of(withhold(metadata, "hip hop")) == Annotation({"dance": "dance"}, {"北京": "北京"})
