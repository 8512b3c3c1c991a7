"""Tags and titles as uploaders write them, from a manifest to the suggestions."""

from tests.libraries import write_manifest
from tests.pitfalls.footage import scores

# A tag, a title that teaches it, and a new title that shares one word with that.
SCRIPTS = [
    ("美食", "我们在北京吃烤鸭", "烤鸭很好吃"),
    ("ラーメン屋", "東京タワーの夜景", "横浜の夜景"),
    ("อาหารไทย", "สูตรต้มยำกุ้ง", "ต้มยำไก่"),
    ("كرة القدم", "أهداف مباراة اليوم", "ملخص مباراة الأمس"),
    ("क्रिकेट", "विराट कोहली का शतक", "रोहित का शानदार शतक"),
]


def learn(library, tmp_path, rows, name="a"):
    rows = [{"id": f"{name}{number}", **row} for number, row in enumerate(rows)]
    library.run(write_manifest(tmp_path / f"{name}.jsonl", rows))


def test_every_script_is_kept_whole_and_learnt_from(library, tmp_path):
    learn(library, tmp_path, [{"title": title, "tags": [tag]} for tag, title, _ in SCRIPTS * 3])
    for number, (tag, title, new_title) in enumerate(SCRIPTS):
        assert (library.show(f"a{number}").title, library.show(f"a{number}").uploader_tags) == (title, (tag,))
        assert [found.tag for found in library.suggest_now(title=new_title)] == [tag]


def test_spellings_are_one_tag_and_languages_are_three(library, tmp_path):
    music = [{"title": "new beats", "tags": [tag]} for tag in ("hip hop", "Hip-Hop", "ＨＩＰ ＨＯＰ", "Hip-Hop")]
    languages = {"C": "malloc", "C++": "templates", "C#": "linq"}
    learn(library, tmp_path, music + [{"title": word, "tags": [tag]} for tag, word in [*languages.items()] * 3])
    assert sorted(tag.tag for tag in library.tags()) == ["C", "C#", "C++", "Hip-Hop"]
    for tag, word in (languages | {"Hip-Hop": "beats"}).items():
        assert [found.tag for found in library.suggest_now(title=word)] == [tag]


def test_suggestions_and_decisions_name_the_same_tags_in_another_vocabulary(library, tmp_path):
    surfing = [{"title": "big swell", "tags": ["surf", "waves", "ocean"]}, {"title": "fresh bread", "tags": ["oven"]}]
    learn(library, tmp_path, [*surfing * 3, {"id": "new", "title": "a swell"}])
    library.accept("new", "surf")
    library.reject("new", "waves")
    library.annotate()
    before = library.show("new")
    assert list(scores(before.tags)) == ["ocean"]

    # These come first both in the alphabet and in use, and one of the old tags leaves.
    others = [{"id": f"b{n}", "title": "old maps", "tags": ["aardvark", "atlas"]} for n in range(9)]
    library.ingest(write_manifest(tmp_path / "b.jsonl", others))
    library.remove("a1", "a3", "a5")
    assert library.rebuild().published
    assert library.show("new").tags == before.tags
    library.annotate()
    after = library.show("new")
    assert after.snapshot != before.snapshot
    assert (list(scores(after.tags)), after.accepted, after.rejected) == (["ocean"], ("surf",), ("waves",))


def test_neither_a_tag_on_half_the_library_nor_one_channels_thousand_are_suggested_everywhere(library, tmp_path):
    topics = ["surf", "bread", "chess", "violin", "tennis", "pottery"]
    rows = [{"title": f"{t}ing day", "tags": [t, *["video"] * (n % 2)]} for n in range(12) for t in topics]
    spam = [{"title": f"{topics[n % 6]}ing day", "tags": ["buy now", "cheap"], "group": "shop"} for n in range(1000)]
    learn(library, tmp_path, rows + spam + [{"title": "sale", "tags": ["buy now", "cheap"]}])
    for topic in topics:
        found = scores(library.suggest_now(title=f"{topic}ing"))
        assert list(found) == [topic]
    assert library.suggest_now(title="something else") == ()
