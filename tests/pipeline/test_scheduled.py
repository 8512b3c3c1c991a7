import pytest
from sqlalchemy import delete, insert, select, update

from tests.buckets import catalogued, priorities, put, requests_made
from tests.libraries import until, write_manifest
from vidann.core.errors import Unavailable
from vidann.pipeline.ingest import scheduled, uploads_table
from vidann.pipeline.ingest.scheduled import check_sources, ingest_scheduled
from vidann.storage import listings
from vidann.storage.schema import uploads
from vidann.storage.work import Priority


def write(library, *statements):
    with library.services.catalog.claim() as db:
        for statement in statements:
            db.execute(statement)


def rows_of(library):
    with library.services.catalog.read() as db:
        return {row.id: (row.taken, row.problem) for row in db.execute(select(uploads))}


def test_rows_are_taken_refused_or_tried_again(library, tmp_path, caplog):
    late = tmp_path / "late.mp4"
    rows = [
        {"id": "text", "tags": ["a", "b"], "private": True},
        {"id": "old", "tags": "c, d", "backfill": True},
        {"id": "late", "path": str(late)},
        {"id": "relative", "path": "x.mp4"},
    ]
    write(library, *(insert(uploads).values(row) for row in rows))
    assert ingest_scheduled(library.services).new == 2
    assert {name: (row.tags, row.private) for name, row in catalogued(library).items()} == {
        "text": (["a", "b"], True),
        "old": (["c", "d"], False),
    }
    assert priorities(library) == {"text": Priority.LIVE, "old": Priority.BACKFILL}
    assert {name: (taken, bool(problem)) for name, (taken, problem) in rows_of(library).items()} == {
        "text": (True, False),
        "old": (True, False),
        "late": (False, True),
        "relative": (True, True),
    }
    assert ingest_scheduled(library.services).new == 0
    assert caplog.text.count("late.mp4 does not exist") == 1
    assert "2 rows" in check_sources(library.services)

    late.write_text("video")
    write(library, update(uploads).where(uploads.c.id == "text").values(private=False))
    done = ingest_scheduled(library.services)
    assert (done.new, done.edited, rows_of(library)["late"], catalogued(library)["text"].private) == (
        1,
        1,
        (True, None),
        False,
    )


@pytest.mark.parametrize(
    "change", [[update(uploads).values(title="new")], [delete(uploads), insert(uploads).values(id="a", title="new")]]
)
def test_a_row_that_changes_while_it_is_taken_is_taken_again(library, monkeypatch, change):
    def take(services, intake, rows, real=uploads_table._take):
        if rows and rows[0].title == "old":
            write(library, *change)
        return real(services, intake, rows)

    monkeypatch.setattr(uploads_table, "_take", take)
    write(library, insert(uploads).values(id="a", title="old"))
    ingest_scheduled(library.services)
    assert catalogued(library)["a"].title == "old"
    ingest_scheduled(library.services)
    assert (catalogued(library)["a"].title, rows_of(library)) == ("new", {"a": (True, None)})


def test_a_manifest_is_read_when_it_changes_and_an_unreachable_source_fails_last(open_library, tmp_path):
    manifest = write_manifest(tmp_path / "m.jsonl", [{"id": "a"}])
    library = open_library(sources=f"{tmp_path / 'unmounted'}\n{manifest}")
    for call in (ingest_scheduled, check_sources):
        with pytest.raises(Unavailable, match="unmounted does not exist"):
            call(library.services)
    assert catalogued(library).keys() == {"a"}
    (tmp_path / "unmounted").mkdir()
    assert sum(ingest_scheduled(library.services).outcomes().values()) == 0
    write_manifest(manifest, [{"id": "a"}, {"id": "b"}])
    assert ingest_scheduled(library.services).new == 1


def test_a_bucket_is_listed_less_often_only_if_it_is_large_or_wholly_covered(bucket, open_library, monkeypatch):
    source = f"s3://{bucket.name}/up"
    services = open_library(**bucket.settings, sources=source, sidecar_seconds=0).services

    def is_listed(**state):
        with services.catalog.write() as db:
            listings.record(db, source, **state or {"stamp": None})
        with requests_made() as made:
            ingest_scheduled(services)
        return bool(made)

    assert [is_listed(), is_listed()] == [True, True]
    now = services.catalog.now()
    assert [is_listed(listening_since=now, listening_at=now), is_listed()] == [True, False]
    assert is_listed(listening_at=now - scheduled.SILENCE_SECONDS)
    assert not is_listed(size=1_000_000)
    assert is_listed(size=1_000_000, listed_at=now - 3600)


def test_a_new_video_waits_for_its_sidecar(bucket, open_library):
    library = open_library(**bucket.settings, sources=f"s3://{bucket.name}", sidecar_seconds=3)
    put(bucket, "secret.mp4", tags="x")
    put(bucket, "plain.mp4")
    assert ingest_scheduled(library.services).new == 0
    put(bucket, "secret.json", {"private": True})
    ingest_scheduled(library.services)
    assert catalogued(library)["secret.mp4"].private
    until(lambda: ingest_scheduled(library.services) and "plain.mp4" in catalogued(library), 20)
