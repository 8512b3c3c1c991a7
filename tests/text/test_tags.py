import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidann.text.tags import tag_key


@pytest.mark.parametrize(
    "spellings",
    [
        ["Hip-Hop", "hip hop", "ＨＩＰ　ＨＯＰ", " hip_hop ", "#hip–hop"],
        ["Straße", "STRASSE"],
        ["caf\u00e9", "cafe\u0301"],
        ["İstanbul", "istanbul"],
        ["ｹﾞｰﾑ", "ゲーム"],
        ["rock ’n’ roll", "Rock 'n' Roll"],
    ],
)
def test_spellings_of_one_tag_share_a_key(spellings):
    assert len(set(map(tag_key, spellings))) == 1


@pytest.mark.parametrize("tags", [["C", "C++", "C#"], ["cat", "cats"], ["3.5", "35"], ["má", "ma"], ["कल", "काल"]])
def test_different_tags_stay_apart(tags):
    assert len(set(map(tag_key, tags))) == len(tags)


@pytest.mark.parametrize("tag", ["北京烤鸭", "ラーメン", "กุ้ง", "ببجي موبايل", "हिन्दी गाना", "방탄소년단", "🔥"])
def test_every_script_is_kept_whole(tag):
    assert tag_key(tag) == tag


@given(st.text(st.characters() | st.sampled_from("#-_ \u200d\u0307iİ\ud800")))
def test_a_key_is_its_own_key_and_can_be_stored(tag):
    key = tag_key(tag)
    assert tag_key(key.encode().decode()) == key


def test_keys_and_model_names_need_nothing_numeric():
    code = "import sys, vidann.text.tags, vidann.models.names; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
