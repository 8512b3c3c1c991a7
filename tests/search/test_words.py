import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidann.search.words import Words, tagged
from vidann.text.postings import BLOCK_VIDEOS, Terms, Wording, holders, tag_terms, terms_of
from vidann.text.tags import tag_key


def coverage(query, *wordings):
    blocks = [Terms.of(dict(enumerate(terms_of(wordings))))]
    words = Words.of(query)
    return words.coverage(words.in_metadata(blocks, [tag_key(query)]), len(wordings))


def titled(*titles):
    return [Wording(title, "", ()) for title in titles]


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("CAFE", "Un café à Paris", "Un thé à Paris"),
        ("hip hop", "Best of #HipHop", "Best of jazz"),
        ("hiphop", "Best of hip-hop", "Best of hip replacements"),
        ("cats", "My cat", "My catalogue"),
        ("the cat", "My cat", "The dog"),
        ("the who", "The Who, live", "Queen, live"),
        ("mountains", "Mountaineering", "Fountains"),
        ("c++", "Learn C++", "Learn C"),
        ("2019", "Best of 2019", "Best of 2018"),
        ("ｓｕｒｆ", "Surf", "Turf"),
        ("猫", "かわいい猫の動画", "かわいい犬の動画"),
        ("東京", "東京タワーの夜景", "大阪の夜景"),
        ("고양이", "고양이가 잔다", "강아지가 잔다"),
        ("แมว", "ลูกแมวน่ารัก", "สุนัข"),
        ("МОСКВА", "Москва ночью", "Киев ночью"),
        ("قطة", "قِطَّة صغيرة", "كلب صغير"),
        ('cat" OR title:* --', "cat", "dog"),
        ("100%", "100% cotton", "1000 cats"),
    ],
)
def test_words_match_in_any_script(query, right, wrong):
    found = coverage(query, *titled(right, wrong))
    assert found[0] > 0
    assert found[1] == 0


def test_a_phrase_beats_its_words_and_a_rare_word_a_common_one():
    found = coverage("new york", *titled("New York", "York is new", "York", "New", "New shoes", "New car"))
    assert found[0] == 1
    assert found[0] > found[1] > found[2] > found[3]
    assert np.argmax(coverage("東京", *titled("京都の東", "東京の夜"))) == 1


def test_a_title_counts_most_and_a_rejected_tag_not_at_all():
    wordings = [Wording("", "", ["Surf"]), Wording("", "surf", ()), Wording("", "", ["Surf"], ["surf"])]
    title, tag, description, rejected = coverage("surf", *titled("surf"), *wordings)
    assert title > tag > description > rejected == 0


def test_a_tag_with_no_letters_is_found():
    assert (coverage("🔥", Wording("", "", ["🔥"]), Wording("", "", ["🐈"])) > 0).tolist() == [True, False]


@given(st.text(min_size=1), st.lists(st.text(), min_size=1, max_size=3))
def test_any_text_is_only_text(query, titles):
    found = coverage(query, *titled(*titles))
    assert np.all((found >= 0) & (found <= 1.0001))


@given(st.lists(st.dictionaries(st.integers(0, 8), st.sets(st.sampled_from("abcd")), min_size=1), min_size=1))
def test_edited_blocks_hold_what_a_dictionary_does(edits):
    def block_of(edit):
        made = terms_of([Wording("", "", sorted(tags)) for tags in edit.values()])
        return Terms.of({BLOCK_VIDEOS + key: own for key, own in zip(edit, made, strict=True)})

    block, truth = block_of(edits[0]), dict(edits[0])
    for edit in edits[1:]:
        block = block.without([BLOCK_VIDEOS + key for key in edit]) + block_of(edit)
        truth |= edit
    for tag, (keys, _) in zip("abcd", holders([block], tag_terms("abcd")), strict=True):
        assert sorted(keys - BLOCK_VIDEOS) == sorted(key for key, tags in truth.items() if tag in tags)


def test_a_rejection_under_one_spelling_holds_for_all():
    wordings = [Wording("", "", ["kitty"]), Wording("", "", ["kitty"], ["cat"]), Wording("", "", ["cat food"])]
    assert tagged([Terms.of(dict(enumerate(terms_of(wordings))))], ["cat", "kitty"]).tolist() == [0]
