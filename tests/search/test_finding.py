from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import delete, func, select

from tests.buckets import requests_made
from tests.libraries import write_manifest
from tests.search.stock import ROW_SECONDS, ids, random_rows, stock
from vidann.core.errors import InputError, UsageError
from vidann.core.uploads import Metadata
from vidann.features.summaries import pooled, unit
from vidann.search import Moment, warm
from vidann.search.finding import SPARE
from vidann.search.resident import WORTH_STORING, resident
from vidann.storage import identities, videos
from vidann.storage.encoders import encoders_in_use
from vidann.storage.schema.search import summaries, terms
from vidann.storage.work import Priority

embedded = pytest.mark.parametrize("open_library", ["embedded"], indirect=True)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def short_shortlists(monkeypatch):
    """So that a few hundred videos are more than a shortlist holds."""
    monkeypatch.setattr("vidann.search.finding.SPARE_IN_FOLDER", SPARE)


def alike(random, subject, count):
    return {f"v{number}": unit(subject + 0.5 * random_rows(random, 3)) for number in range(count)}


def edit(library, video_id, **metadata):
    with library.services.catalog.write() as db:
        (key,) = identities.find(db, "id", [video_id])
        videos.edit(db, key, Metadata(**metadata), Priority.LIVE)


def row_count(library, table):
    with library.services.catalog.read() as db:
        return db.scalar(select(func.count()).select_from(table))


def test_the_shortlist_gives_what_reading_every_row_would(library, random):
    subjects = random_rows(random, 8)
    made = {f"v{n}": unit(subjects[n % 8] + random_rows(random, random.integers(2, 20))) for n in range(400)}
    stock(library, made)
    for source in ("v0", "v1", "v2"):
        query = unit(made[source].sum(axis=0))
        exact = sorted(((float(pooled(rows, query)), name) for name, rows in made.items() if name != source))[:-11:-1]
        found = library.search(video=source, top=10).moments
        assert [moment.id for moment in found] == [name for _, name in exact]
        assert [moment.score for moment in found] == pytest.approx([score for score, _ in exact], abs=1e-3)
    with requests_made() as requests:
        library.search(video="v3", top=10)
    assert len(requests) <= 1 + 10 + SPARE


@embedded
def test_one_shot_in_an_hour_is_found(library, random):
    hour = random_rows(random, 720)
    distractors = {f"v{n}": unit(0.8 * hour[400] + random_rows(random, 4)) for n in range(3 * SPARE)}
    stock(library, distractors | {"hour": hour, "query": np.stack([hour[0], hour[400]])})
    (found,) = library.search(video="query", start=ROW_SECONDS, top=1).moments
    assert (found.id, found.start, found.end) == ("hour", 400 * ROW_SECONDS, 401 * ROW_SECONDS)
    assert library.search(video="query", start=1, end=1, top=1).moments[0].start == 0


def test_filters_and_privacy_apply_before_the_shortlist(library, random):
    subject = random_rows(random, 1)
    near = alike(random, subject, 3 * SPARE)
    far = dict.fromkeys(("tagged", "filed", "both"), -subject)
    metadata = {
        "tagged": Metadata(tags=("Hip-Hop",)),
        "filed": Metadata(category="music"),
        "both": Metadata(tags=("rap",), category="music"),
    }
    stock(library, near | far, **metadata | dict.fromkeys(list(near)[2:], Metadata(tags=("rap",), private=True)))
    assert ids(library, video="v0", top=3)[0] == "v1"
    assert len(ids(library, video="v0", top=3)) == 3
    assert ids(library, video="v0", tag="#hip hop") == ["tagged"]
    assert ids(library, video="v0", category="music") == ["both", "filed"]
    library.merge_tags("rap", into="hip hop")
    assert ids(library, video="v0", tag="hip hop") == ids(library, "hip hop") == ["both", "tagged"]
    assert ids(library, video="v0", tag="hip hop", category="music") == ["both"]
    assert ids(library, video="v0", tag="hip") == ids(library, video="v0", category="mus%\0") == []


def test_a_long_running_process_sees_each_change_at_once(open_library, random):
    server, other = open_library(), open_library()
    made = alike(random, random_rows(random, 1), 4)
    stock(other, {"v0": made["v0"], "v1": made["v1"]}, v1=Metadata("Harbour lights"))
    warm(server.services)

    def found(words):
        return sorted(ids(server, words)), sorted(ids(server, video="v0"))

    assert found("harbour") == (["v1"], ["v1"])
    stock(other, {"v2": made["v2"], "v3": made["v3"]}, v2=Metadata(tags=("harbour",)))
    assert found("harbour") == (["v1", "v2"], ["v1", "v2", "v3"])
    edit(other, "v1", title="Desert")
    other.accept("v3", "harbour")
    other.reject("v2", "Harbour")
    assert ids(server, "harbour") == ids(server, video="v0", tag="harbour") == ["v3"]
    other.undo("v3", "harbour")
    assert ids(server, "harbour") == []
    edit(other, "v1", title="Desert", private=True)
    assert found("desert") == ([], ["v2", "v3"])
    edit(other, "v1", title="Desert")
    assert found("desert") == (["v1"], ["v1", "v2", "v3"])
    other.remove("v1", "v3")
    assert found("desert") == ([], ["v2"])
    with server.services.catalog.read() as db:
        (encoder,) = encoders_in_use(db)
    assert [len(block.keys) for block in resident(server.services).summaries(server.services, encoder)] == [2]


def test_what_search_stores_goes_with_its_video_and_comes_back_when_lost(open_library, random):
    library = open_library()
    made = alike(random, random_rows(random, 1), WORTH_STORING + 1)
    stock(library, made, **{name: Metadata(f"Clip {name}") for name in made})
    assert row_count(library, summaries) == row_count(library, terms) == len(made)
    library.remove("v7")
    assert row_count(library, summaries) == row_count(library, terms) == len(made) - 1
    edit(library, "v8", title="Renamed")
    assert (ids(open_library(), "v8"), ids(open_library(), "renamed")) == ([], ["v8"])
    before = library.search(video="v0")
    with library.services.catalog.write() as db:
        db.execute(delete(summaries))
        db.execute(delete(terms))
    fresh = [open_library() for _ in range(2)] * 2
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda each: each.search(video="v0"), fresh)) == [before] * 4
    assert ids(fresh[0], "v9") == ["v9"]
    assert row_count(library, summaries) == row_count(library, terms) == len(made) - 1


@embedded
def test_a_text_only_video_is_found_by_its_words(library, tmp_path):
    rows = [{"id": "a", "title": "<b>東京</b> 100%_'"}, {"id": "b", "description": "Notes on Kyoto"}]
    library.ingest(write_manifest(tmp_path / "rows.jsonl", rows))
    assert library.search("東京").moments == [Moment("a", pytest.approx(1, abs=0.1), None, None, rows[0]["title"])]
    assert ids(library, "kyoto\0\ud800") == ["b"]
    assert ids(library, "%") == ids(library, "'; DROP TABLE videos") == []


@embedded
def test_bad_queries_are_refused(library, random, tmp_path):
    stock(library, {"a": random_rows(random, 2), "blank": random_rows(random, 0)})
    library.ingest(write_manifest(tmp_path / "rows.jsonl", [{"id": "text", "title": "Words"}]))
    for query in (
        {"words": " "},
        {"words": "cat", "video": "a"},
        {"words": "x" * 1001},
        {"words": "cat", "top": 0},
        {"words": "cat", "top": 501},
        {"words": "cat", "start": 1},
        {"video": "a", "start": 2, "end": 1},
        {"video": "a", "start": float("nan")},
    ):
        with pytest.raises(UsageError):
            library.search(**query)
    (tmp_path / "broken.jpg").write_bytes(b"not a picture")
    for query, message in (
        ({"video": "nobody"}, "no video 'nobody'"),
        ({"video": "text"}, "text only"),
        ({"video": "blank"}, "No picture"),
        ({"video": "a", "start": 99}, "No picture"),
        ({"image": tmp_path / "broken.jpg"}, "broken.jpg"),
        ({"clip": tmp_path / "absent.mp4"}, "absent.mp4"),
    ):
        with pytest.raises(InputError, match=message):
            library.search(**query)
