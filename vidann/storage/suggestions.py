"""Stored suggestions. Evidence names other videos by key, and is checked against the catalog whenever it is read."""

import struct
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, select, update

from vidann.core.suggestions import Evidence, Match, Suggestion
from vidann.storage import changes, work
from vidann.storage.catalog import PAGE, Now, Record, pages
from vidann.storage.schema import annotations, hits, library, suggestions, tag_rules, videos


@dataclass(frozen=True, slots=True)
class SimilarVideo:
    id: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Reasons:
    """Why a tag is suggested: which seconds, which tagged videos, which of the video's own words."""

    seconds: tuple[tuple[float, float], ...]
    videos: tuple[SimilarVideo, ...]
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SuggestedTag:
    tag: str
    score: float
    evidence: Reasons
    id: str | None = None
    """The term's id, in a controlled vocabulary."""


@dataclass(frozen=True, slots=True)
class Suggestions:
    id: str
    tags: tuple[SuggestedTag, ...]
    """Best first."""


def store(
    db: Connection, snapshot: str, results: Mapping[int, Sequence[Suggestion]], worth: Mapping[int, float]
) -> None:
    if not results:
        return
    before = load(db, results)
    annotated = set(db.scalars(select(annotations.c.video).where(annotations.c.video.in_(results))))
    now = db.scalar(select(Now()))
    db.execute(delete(annotations).where(annotations.c.video.in_(results)))
    made = {"snapshot": snapshot, "annotated_at": now}
    db.execute(
        insert(annotations),
        [made | {"video": key, "cites": _packed(_cited([results[key]])), "worth": worth[key]} for key in results],
    )
    rounded = {key: list(map(_rounded, found)) for key, found in results.items()}
    changed = [key for key in results if key not in annotated or rounded[key] != before[key]]
    db.execute(delete(suggestions).where(suggestions.c.video.in_(changed)))
    rows = [
        {"video": key, "rank": rank, "key": s.key, "tag": s.tag, "score": s.score, "evidence": _to_json(s.evidence)}
        for key in changed
        for rank, s in enumerate(rounded[key], 1)
    ]
    if rows:
        db.execute(insert(suggestions), rows)
    changes.record(db, db.scalars(select(videos.c.id).where(videos.c.key.in_(changed))).all())


def load(db: Connection, keys: Collection[int]) -> defaultdict[int, list[Suggestion]]:
    found: defaultdict[int, list[Suggestion]] = defaultdict(list)
    rows = select(suggestions).where(suggestions.c.video.in_(list(keys)))
    for row in db.execute(rows.order_by(suggestions.c.video, suggestions.c.rank)):
        found[row.video].append(from_row(row))
    return found


def from_row(row: Record) -> Suggestion:
    return Suggestion(row.key, row.tag, row.score, _from_json(row.evidence))


def present(db: Connection, lists: Sequence[Sequence[Suggestion]]) -> list[tuple[SuggestedTag, ...]]:
    """Suggestions as users see them, without the videos that are now private or removed, or what rested on them."""
    ids: dict[int, str] = {}
    for page in pages(_cited(lists)):
        visible = select(videos.c.key, videos.c.id).where(videos.c.key.in_(page), ~videos.c.private)
        ids.update(db.execute(visible).all())

    terms: dict[str, str] = {}
    for keys in pages({suggestion.key for found in lists for suggestion in found}):
        terms.update(db.execute(select(tag_rules.c.key, tag_rules.c.term).where(tag_rules.c.key.in_(keys))).all())

    def shown(suggestion: Suggestion) -> SuggestedTag:
        evidence = suggestion.evidence
        similar = tuple(SimilarVideo(ids[m.video], m.start, m.end) for m in evidence.matches if m.video in ids)
        reasons = Reasons(evidence.seconds, similar, evidence.words)
        return SuggestedTag(suggestion.tag, suggestion.score, reasons, terms.get(suggestion.key))

    def stands(evidence: Evidence) -> bool:
        return not evidence.matches or any(match.video in ids for match in evidence.matches)

    return [tuple(shown(_rounded(s)) for s in found if stands(s.evidence)) for found in lists]


def cite(lists: Sequence[Sequence[Suggestion]], keys: Collection[int]) -> bool:
    return not _cited(lists).isdisjoint(keys)


def citing(db: Connection, hidden: Set[int], after: int, limit: int) -> tuple[list[int], int | None]:
    """Of a page of videos, those whose evidence names a hidden one; and where the next page starts."""
    import numpy as np

    rows = select(annotations.c.video, annotations.c.cites).where(annotations.c.video > after)
    page = db.execute(rows.order_by(annotations.c.video).limit(limit)).all()
    if not page:
        return [], None
    keys, cites = zip(*page, strict=True)
    places = np.flatnonzero(np.isin(np.frombuffer(b"".join(cites), "<i4"), list(hidden)))
    owners = np.searchsorted(np.cumsum([*map(len, cites)]), 4 * places, side="right")
    return [keys[owner] for owner in np.unique(owners)], keys[-1]


def drop_tags(db: Connection, key: int, video_id: str, tags: Collection[str]) -> None:
    """A tag stops being a suggestion as soon as the uploader adds it."""
    from vidann.text.tags import tag_key

    if drop_keys(db, key, [*map(tag_key, tags)]):
        changes.record(db, [video_id])


def drop_keys(db: Connection, video: int, keys: Collection[str]) -> int:
    return db.execute(delete(suggestions).where(suggestions.c.video == video, suggestions.c.key.in_(keys))).rowcount


def withdraw(db: Connection, keys: Collection[str]) -> None:
    """Take tags out of every video's suggestions, and queue those videos to have their lists filled again."""
    touched: set[int] = set()
    for page in pages(keys, 20 * PAGE):
        touched.update(
            db.scalars(delete(suggestions).where(suggestions.c.key.in_(page)).returning(suggestions.c.video))
        )
    for some in pages(sorted(touched)):
        work.queue_missing(
            db, work.ANNOTATE, select(videos.c.key, Now()).where(videos.c.key.in_(some)), work.Priority.STALE
        )
        changes.record(db, db.scalars(select(videos.c.id).where(videos.c.key.in_(some))).all())


def keys_in_use(db: Connection) -> Sequence[str]:
    return db.scalars(select(suggestions.c.key).distinct()).all()


def clear(db: Connection, key: int, video_id: str) -> None:
    db.execute(delete(suggestions).where(suggestions.c.video == key))
    db.execute(delete(hits).where(hits.c.video == key))
    if db.execute(delete(annotations).where(annotations.c.video == key)).rowcount:
        changes.record(db, [video_id])


def note_cleansed(db: Connection, counter: int) -> None:
    db.execute(update(library).values(cleansed_at=counter))


def _cited(lists: Sequence[Sequence[Suggestion]]) -> set[int]:
    return {match.video for found in lists for suggestion in found for match in suggestion.evidence.matches}


def _packed(keys: Collection[int]) -> bytes:
    return struct.pack(f"<{len(keys)}i", *keys)


def _rounded(suggestion: Suggestion) -> Suggestion:
    evidence = suggestion.evidence
    return Suggestion(
        suggestion.key,
        suggestion.tag,
        float(f"{suggestion.score:.4g}"),
        Evidence(
            tuple((round(start, 3), round(end, 3)) for start, end in evidence.seconds),
            tuple(Match(match.video, round(match.start, 3), round(match.end, 3)) for match in evidence.matches),
            evidence.words,
        ),
    )


def _to_json(evidence: Evidence) -> dict[str, Any]:
    matches = [(match.video, match.start, match.end) for match in evidence.matches]
    return {"seconds": evidence.seconds, "videos": matches, "words": evidence.words}


def _from_json(stored: dict[str, Any]) -> Evidence:
    seconds = tuple((start, end) for start, end in stored["seconds"])
    return Evidence(seconds, tuple(Match(*match) for match in stored["videos"]), tuple(stored["words"]))
