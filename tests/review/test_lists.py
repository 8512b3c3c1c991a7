from functools import partial

import pytest

from tests.libraries import edit_sidecar, write_manifest
from vidann.concepts.definitions import Concept
from vidann.core.errors import UsageError


def paged(listing, limit):
    items, after = [], None
    while True:
        page = listing(after=after, limit=limit)
        items += page.items
        if not (after := page.next):
            return items


def test_every_list_gives_the_same_whatever_the_page_size(learnt, clips, tmp_path):
    learnt.concepts().train([Concept("cat", "cat")])
    learnt.run(clips.new)
    learnt.run(write_manifest(tmp_path / "m.jsonl", [{"id": n, "title": "my tabby cat"} for n in "abcd"]))
    browse = learnt.browse
    lists = [browse.queue, partial(browse.queue, "newest"), browse.tags, partial(browse.hits, "cat")]
    for listing in [*lists, *(partial(browse.suggested, "CAT", order) for order in ["best", "doubtful"])]:
        assert len(listing().items) > 1
        assert paged(listing, 1) == paged(listing, 3) == paged(listing, 1000)
    assert browse.suggested("cat").items == browse.suggested("cat", "doubtful").items[::-1]


def test_the_queue_follows_decisions_privacy_and_filters(learnt, folder):
    browse = learnt.browse
    queue = browse.queue().items
    assert [video.worth for video in queue] == sorted((video.worth for video in queue), reverse=True)
    first, second = queue[:2]
    assert first.worth > 0
    assert first.id in [video.id for video in browse.queue(tag=first.tags[0].tag.upper()).items]

    learnt.reject(first.id, first.tags[0].tag)
    assert [video.id for video in browse.queue(reviewed=True).items] == [first.id]
    assert first.id not in [video.id for video in browse.queue().items + browse.suggested(first.tags[0].tag).items]

    edit_sidecar(folder / second.id, private=True, category="Drafts")
    learnt.run(folder)
    assert [(video.id, video.worth) for video in browse.queue(category="Drafts").items] == [(second.id, 0)]
    assert browse.categories() == ["Drafts"]


def test_a_video_that_waits_is_among_the_newest_and_a_private_one_has_no_hits_listed(learnt, folder, clips):
    learnt.concepts().train([Concept("cat", "cat")])
    learnt.annotate()
    edit_sidecar(folder / "cat-1.mp4", private=True)
    learnt.ingest(folder, clips.new / "upload-1.mp4")
    newest = learnt.browse.queue("newest").items[0]
    assert (newest.id, newest.worth, learnt.browse.pictures(newest.id)) == ("upload-1.mp4", None, None)
    assert {hit.id for hit in learnt.browse.hits("cat").items} == {"cat-2.mp4", "cat-3.mp4", "cat-4.mp4"}
    assert learnt.browse.pictures("cat-2.mp4").at(1e9).startswith(b"\xff\xd8")


@pytest.mark.parametrize("open_library", ["sqlite"], indirect=True)
def test_tags_that_start_with_the_text_come_first_and_a_bad_cursor_is_named(learnt):
    learnt.add_tags("cable")
    names = [tag.tag.lower() for tag in learnt.browse.tags("C").items]
    assert names.index("cat") < names.index("cable") < names.index("rocket")
    for cursor in ["x", "1", "[],1", "NaN,1", '"a",1', "1e999,1", "1,2,3"]:
        with pytest.raises(UsageError, match="cursor"):
            learnt.browse.queue(after=cursor)
