import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vidann.concepts.query import MAX_DEPTH, MAX_LENGTH, Words, parse_query
from vidann.core.errors import InputError
from vidann.core.uploads import Metadata


@pytest.mark.parametrize(
    ("query", "found", "missed"),
    [
        ("ship & (queen | freedom | royal) -toy", "Royal cruise SHIP", "royal toy ship"),
        ("by & night", "Paris by night", "Paris at night"),
        ("red car | bus", "bus", "red"),
        ("dog", "the dog's dinner", "dogma"),
        ('"new york"', "New-York at dawn", "York, new and old"),
        ("hip-hop", "#HipHop", "hip"),
        ("hip-hop", "hip hop", "hop hip"),
        ("hip -hop", "hip", "hip hop"),
        ("C++", "Learn c++ today", "Learn C or C# today"),
        ("café", "CAFE", "cafes"),
        ("formula 1", "Formula 1", "Formula 2"),
        ("собака -кот", "Моя Собака", "собака и кот"),
        ("火车 ＆（北京｜上海）", "从北京出发的火车", "北京的车火了"),
        ("ラーメン", "東京のﾗｰﾒﾝ屋", "東京のうどん屋"),
        ("แมว", "ลูกแมวน่ารัก", "ลูกหมาน่ารัก"),
        ("고양이", "고양이가 논다", "강아지가 논다"),
        ("बिल्ली", "मेरी बिल्ली", "बल्ला"),
        ("cat OR dog AND NOT toy", "dog", "dog toy"),
        ("ORANGE NOTE", "an orange note", "ange"),
        ("“new york” –pizza", "new york", "new york pizza"),
        ("youtube", "on YouTube", "https://youtube.com/x"),
    ],
)
def test_finds_and_misses(query, found, missed):
    parsed = parse_query(query)
    for video in (lambda text: Metadata(text), lambda text: Metadata("", text), lambda text: Metadata(tags=(text,))):
        assert parsed.matches(Words.of(video(found)))
        assert not parsed.matches(Words.of(video(missed)))


def test_words_may_come_from_different_fields_but_a_phrase_may_not():
    words = Words.of(Metadata("new", "york", ("new", "york")))
    assert parse_query("new york").matches(words)
    assert not parse_query('"new york"').matches(words)


@pytest.mark.parametrize(
    ("query", "column", "expected"),
    [
        ("", 0, "a word, a quoted phrase"),
        ("a & & b", 4, "a word, a quoted phrase"),
        ("a |  ", 3, "a word, a quoted phrase"),
        ("a ()", 3, "a word, a quoted phrase"),
        ("a & (b", 6, "a closing bracket"),
        ("a b) c", 3, "no bracket is open"),
        ('a "b c', 2, "closing quote"),
        ("dog*", 3, "no wildcards"),
        ("cat, dog", 3, "between words"),
        ("cat !dog", 4, "put - before"),
        ("cat 🐈", 4, "a letter or a digit"),
        ("-toy -car", 0, "must have"),
        ("ship | -toy", 7, "must have"),
        ("火车 & & b", 7, "a word"),
        ("a\n&\t& b", 4, "a word"),
    ],
)
def test_a_mistake_is_pointed_at(query, column, expected):
    with pytest.raises(InputError, match=expected) as raised:
        parse_query(query)
    _, _, caret = str(raised.value).split("\n")
    assert caret == " " * (4 + column) + "^"


def test_limits():
    assert parse_query("--" * (MAX_DEPTH // 2) + "a").matches(Words.of(Metadata("a")))
    assert parse_query("(" * 499 + "a" + ")" * 499).matches(Words.of(Metadata("a")))
    with pytest.raises(InputError, match="levels"):
        parse_query("-" * 900 + "a")
    with pytest.raises(InputError, match="limit is 1,000") as raised:
        parse_query("a " * MAX_LENGTH)
    assert len(str(raised.value)) < 400


PHRASES = st.lists(st.sampled_from(["ant", "bee", "by", "ёж", "猫"]), max_size=3)
TREES = st.recursive(
    PHRASES.filter(bool).map(lambda words: ("phrase", words)),
    lambda inner: st.tuples(st.just("-"), inner) | st.tuples(st.sampled_from(["&", "|", " "]), inner, inner),
    max_leaves=6,
)


def written(tree):
    kind, *parts = tree
    if kind == "phrase":
        return f'"{" ".join(parts[0])}"' if len(parts[0]) > 1 else parts[0][0]
    return f"-{written(parts[0])}" if kind == "-" else f"({written(parts[0])} {kind} {written(parts[1])})"


def holds(tree, texts):
    kind, *parts = tree
    if kind == "phrase":
        return any(f" {' '.join(parts[0])} " in f" {text} " for text in texts)
    truths = [holds(part, texts) for part in parts]
    return not truths[0] if kind == "-" else any(truths) if kind == "|" else all(truths)


@settings(max_examples=300)
@given(TREES, st.lists(st.lists(PHRASES.map(" ".join), min_size=2, max_size=4), max_size=5))
def test_agrees_with_a_naive_search(tree, videos):
    if holds(tree, []):
        with pytest.raises(InputError, match="must have"):
            parse_query(written(tree))
        return
    words = Words.of_each(Metadata(title, description, tuple(tags)) for title, description, *tags in videos)
    assert list(map(parse_query(written(tree)).matches, words)) == [holds(tree, texts) for texts in videos]


@settings(max_examples=500)
@given(st.text() | st.lists(st.sampled_from([*'ab &|()-"“*\n\u0301\ud800ﷺ', "OR", "NOT", "C++"])).map("".join))
def test_any_text_is_a_query_or_a_clear_error(text):
    try:
        outcome = parse_query(text).matches(Words.of(Metadata()))
    except InputError as error:
        outcome = str(error)
    assert outcome is False or (len(outcome.splitlines()) == 3 and outcome.endswith("^") and "expected" in outcome)


def test_batches_change_nothing():
    videos = [Metadata(f"clip {number}", tags=("a b",) * (number % 3)) for number in range(300)]
    assert list(Words.of_each(videos)) == list(map(Words.of, videos))
