"""The counts that triggers keep, against counting."""

import random
from collections import Counter

import pytest
from sqlalchemy import delete, insert, select, update

from vidann.core.uploads import File, Metadata
from vidann.storage import features, identities, schema, suggestions, tallies, videos, work
from vidann.storage.catalog import Now
from vidann.storage.encoders import use_encoder
from vidann.storage.identities import Identity
from vidann.storage.leases import hold_lease

STEPS = (work.ANNOTATE, "one", "two", f"{work.KEYFRAMES}a")
CATEGORIES = ("", "news", "sport", "".join(map(chr, random.Random(0).choices(range(0x4E00, 0x9FFF), k=2000))))
PACKS = ("p", "q")
EDGES = [(f"{section}_start", f"{section}_end") for section in ("rows", "fingerprints", "thumbnails")]


def counted(db):
    found = Counter()
    for video in db.execute(select(schema.videos)):
        found["videos", ""] += 1
        found["text_only", ""] += video.location is None
        found["category", video.category] += video.category in ("news", "sport")
    for row in db.execute(select(schema.features)).mappings():
        found["extracted", row["encoder"]] += 1
        found["packed", row["pack"]] += sum(row[end] - row[start] for start, end in EDGES)
    found["annotated", ""] = len(db.execute(select(schema.annotations)).all())
    rows = db.execute(select(schema.work)).all()
    for row in rows:
        found["backlog", f"{row.priority} {row.step}"] += not row.set_aside
        found["untried", row.step] += row.reason is None
    found["waiting", ""] = len({row.video for row in rows if not row.set_aside})
    found["failed", ""] = len({row.video for row in rows if row.set_aside and row.step != STEPS[3]})
    return +found


def change_something(db, draw, lease, number):
    known = db.execute(select(schema.videos.c.key, schema.videos.c.id).order_by("key")).all()
    some = dict(draw.sample(known, min(len(known), draw.randint(1, 6))))
    step, priority = draw.choice(STEPS), draw.choice(list(work.Priority))
    chosen = schema.features.c.video.in_(some)
    match draw.randrange(13) if known else 0:
        case 0 | 1:
            files = [draw.choice([None, File(f"/{number}/{n}", 1, "")]) for n in range(3)]
            new = [Identity(f"{number}-{n}", True, "", file, file and "c") for n, file in enumerate(files)]
            videos.add(db, [(one, Metadata("a", category=draw.choice(CATEGORIES))) for one in new], priority)
        case 2:
            videos.remove(db, list(some.values()))
        case 3:
            work.queue(db, step, some, priority)
        case 4:
            for claim in work.claim(db, lease, step, 4, float("inf")):
                work.give_up(db, claim, "why", set_aside=draw.random() < 0.7)
        case 5:
            work.finish(db, work.claim(db, lease, step, 4, float("inf"))[:3])
        case 6:
            work.retry(db, draw.choice([some, None]))
        case 7:
            work.hurry(db, step, some, priority)
        case 8:
            suggestions.store(db, "s", dict.fromkeys(some, ()), dict.fromkeys(some, 0.0))
        case 9:
            db.execute(delete(schema.features).where(chosen, schema.features.c.encoder == step))
            for key in some:
                place = {name: draw.randint(0, 9) + 10 * side for pair in EDGES for side, name in enumerate(pair)}
                features.add(db, key, step, duration=1, shot_count=1, row_count=1, warning="", pack="p", **place)
        case 10:
            db.execute(update(schema.features).where(chosen).values(pack=draw.choice(PACKS), rows_end=30))
            tallies.forget_zeros(db)
        case 11:
            for key, old in identities.find(db, "key", list(some)[:2]).items():
                new = Identity(old.id, True, "", File(f"/{key}", number, ""), str(number))
                videos.relocate(db, key, old, new, priority)
                videos.edit(db, key, Metadata("b", category=draw.choice(CATEGORIES)), priority)
        case 12:
            use_encoder(db, draw.choice(STEPS[1:3]))


@pytest.mark.parametrize("seed", range(2))
def test_tallies_and_the_backlog_stay_exact_through_random_changes(catalog, seed):
    draw, kinds = random.Random(seed), set()
    with catalog.write() as db:
        db.execute(insert(schema.packs), [{"key": key, "size": 1} for key in PACKS])
        use_encoder(db, "one")
    with hold_lease(catalog, 600) as lease:
        for number in range(150):
            with catalog.write() as db:
                change_something(db, draw, lease, number)
                db.execute(update(schema.work).values(queued_at=-1e6 * (schema.work.c.video * 37 % 11)))
                if draw.random() < 0.1:
                    db.rollback()
            with catalog.read() as db:
                kept = {(kind, name): value for kind, name, value in db.execute(select(schema.tallies)) if value}
                assert kept == counted(db)
                assert work.backlog(db) == backlog_by_reading(db)
            kinds |= {kind for kind, _ in kept}
    assert len(kinds) == 10


def backlog_by_reading(db):
    ages, now = {}, db.scalar(select(Now()))
    for row in db.execute(select(schema.work).where(~schema.work.c.set_aside, ~work.FOR_KEYFRAMES)):
        step = row.step if row.step == work.ANNOTATE else "extract"
        ages.setdefault((step, work.lane(row.priority)), []).append(now - row.queued_at)
    return {key: (len(found), pytest.approx(max(found), abs=1000)) for key, found in ages.items()}
