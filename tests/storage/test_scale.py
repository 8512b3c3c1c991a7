"""What must not cost more as a library grows, and the shortcuts that see to it."""

import random

import pytest
from sqlalchemy import event, select

from vidann.core.suggestions import Evidence, Match, Suggestion
from vidann.core.uploads import File, Metadata
from vidann.storage import browsing, features, identities, schema, snapshots, stale, suggestions, teaching, videos, work
from vidann.storage.catalog import sqlite_catalog
from vidann.storage.encoders import use_encoder
from vidann.storage.identities import Identity
from vidann.storage.status import read_status


def add(db, numbers, priority=work.Priority.BACKFILL, content=None):
    def identity(n):
        return Identity(str(n), True, "", content and File(f"/{n}", 1, ""), content and content(n))

    return videos.add(
        db, [(identity(n), Metadata("a", category="rare" if n < 4 else "common")) for n in numbers], priority
    )


def annotate(db, snapshot, keys, cited=lambda _: ()):
    def found(key):
        evidence = Evidence((), tuple(Match(video, 0, 1) for video in cited(key)), ())
        return [Suggestion("rare" if key < 4 else "common", "tag", 0.5, evidence)]

    suggestions.store(db, snapshot, {key: found(key) for key in keys}, {key: key * 37 % 101 for key in keys})


def publish(db):
    snapshot = snapshots.amend(db, snapshots.begin(db, "lease", "one"), state="built")
    snapshots.publish(db, snapshot, hold=False)
    return snapshot


def queue(db, category=None, key=None):
    rows = browsing.queue(db, newest=False, category=category, key=key, reviewed=False, after=(), limit=2)
    return [row.key for row in rows]


LOOKS = {
    "status": read_status,
    "backlog": work.backlog,
    "polling": lambda db: [work.waiting(db, ["one"], 9, 5, live) + work.holders(db, ["one"]) for live in (0, 1)],
    "remaining": lambda db: work.remaining(db, ["one"]) + work.untried(db, "one"),
    "queue": lambda db: queue(db) + queue(db, category="common") + queue(db, category="rare") + queue(db, key="rare"),
    "categories": lambda db: browsing.categories(db, 9),
    "stale": lambda db: stale.any_unqueued(db, snapshots.live(db)),
    "hidden": lambda db: teaching.hidden_since(db, 0),
    "due": lambda db: teaching.revised_since(db, snapshots.live(db).counter, "one", 10**6),
    "background": lambda db: features.background(db, "one"),
}


def test_sqlite_takes_no_more_steps_in_a_larger_library(tmp_path):
    catalog, steps = sqlite_catalog(tmp_path / "catalog"), []
    catalog.upgrade()

    def grow_and_count(start, stop):
        with catalog.write() as db:
            annotate(db, live.id, add(db, range(start, stop)))
            add(db, range(10**6 + start, 10**6 + stop), content=str)
        taken = {}
        with catalog.read() as db:
            db.connection.set_progress_handler(lambda: steps.append(1), 1)
            for name, look in LOOKS.items():
                steps.clear()
                look(db)
                taken[name] = len(steps)
            db.connection.set_progress_handler(None, 1)
        return taken

    with catalog.write() as db:
        use_encoder(db, "one")
        live = publish(db)
    small, large = grow_and_count(0, 200), grow_and_count(200, 2000)
    catalog.close()
    assert [name for name in LOOKS if not 0 < large[name] <= 1.5 * small[name]] == []


@pytest.mark.parametrize("name", ["rare", "common"])
def test_both_ways_of_filtering_the_queue_keep_its_order(catalog, name):
    with catalog.write() as db:
        keys = add(db, range(1, 60))
        annotate(db, "s", keys)
        expected = sorted((key for key in keys if (key < 4) == (name == "rare")), key=lambda key: -(key * 37 % 101))
        assert queue(db, category=name) == queue(db, key=name) == expected[:2]


def test_a_rollback_is_queued_in_pages_behind_live_uploads(catalog, monkeypatch):
    monkeypatch.setattr(stale, "PAGE", 2)
    with catalog.write() as db:
        keys, first, second = add(db, range(30)), publish(db), publish(db)
        annotate(db, second.id, keys)
        db.execute(schema.work.delete().where(schema.work.c.video > 10))
        work.queue(db, work.ANNOTATE, [1], work.Priority.LIVE)
        live = snapshots.roll_back(db, first.id)
    commits = []
    event.listen(catalog._engine, "commit", commits.append)
    stale.queue(catalog, live, 0)
    with catalog.read() as db:
        order = db.execute(select(*schema.work.c["video", "priority"]).order_by("priority", "video")).all()
    assert order == [(1, work.Priority.LIVE), *((key, work.Priority.WITHDRAWN) for key in keys[1:])]
    assert len(commits) > 5


def test_the_videos_that_cite_hidden_ones_are_found(catalog):
    draw = random.Random(0)
    with catalog.write() as db:
        cited = {key: draw.sample(range(250, 300), draw.randrange(4)) for key in add(db, range(80))}
        annotate(db, "s", cited, cited.get)
        hidden = set(range(255, 262))
        assert suggestions.citing(db, hidden, 0, 99) == ([key for key in cited if hidden.intersection(cited[key])], 80)


def test_revisions_are_counted_only_as_far_as_asked(catalog):
    with catalog.write() as db:
        add(db, range(5))
        counter = publish(db).counter
        assert teaching.revised_since(db, counter, "one") == 0
        add(db, range(5, 8))
        add(db, range(8, 20), content=str)
        videos.edit(db, 1, Metadata("b"), work.Priority.LIVE)
        videos.remove(db, ["1"])
        assert teaching.revised_since(db, counter, "one") == 5
        assert [teaching.revised_since(db, counter, "one", n) >= n for n in (1, 5, 6)] == [True, True, False]


def test_a_file_that_is_there_many_times_hides_no_other(catalog, monkeypatch):
    monkeypatch.setattr(identities, "PAGE", 3)
    monkeypatch.setattr(identities, "MANY_COPIES", 10)
    with catalog.write() as db:
        add(db, range(30), content=lambda n: "same" if n < 29 else "unlike")
        assert list(identities.with_contents(db, ["same", "unlike"])) == [1, 2, 3, 30]
