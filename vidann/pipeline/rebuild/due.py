"""When a rebuild is due."""

from math import ceil

from sqlalchemy import Connection, select

from vidann.storage import features, snapshots, tallies, teaching
from vidann.storage.catalog import Now, library_state
from vidann.storage.snapshots import Snapshot

DUE_SHARE = 0.1
UNLEARN_SECONDS = 24 * 3600
"""A snapshot this old is built again for a single video made private or removed. Its detectors cannot leave one out."""


def is_due(db: Connection, encoder: str, min_count: int, share: float = DUE_SHARE) -> bool:
    state = library_state(db)
    barren = state.barren_at is not None and state.barren_min_count == min_count
    if barren and not teaching.revised_since(db, state.barren_at, encoder, 1):
        return False
    # A snapshot that was held or refused is not built again until as much has changed.
    newest = next(iter(snapshots.kept(db)), None)
    latest = newest if newest and (state.held or newest.refusal) else snapshots.live(db)
    if not latest or latest.encoder != encoder or state.ruled_at > latest.counter:
        return True
    if db.scalar(select(Now() - UNLEARN_SECONDS > latest.started_at)) and teaching.hidden_since(db, latest.counter):
        return True
    if latest.summary.get("damaged") and not too_damaged(db, latest):
        return True
    enough = max(1, ceil(share * latest.videos))
    return teaching.revised_since(db, latest.counter, encoder, enough) >= enough or _pictures_have_doubled(db, latest)


def too_damaged(db: Connection, snapshot: Snapshot) -> int:
    """How many videos have damaged features, or 0 if a snapshot can do without them."""
    damaged, tagged = features.count_damaged(db, snapshot.encoder)
    extracted = tallies.count(db, "extracted", snapshot.encoder)
    return damaged if tagged > DUE_SHARE * snapshot.videos or damaged > DUE_SHARE * extracted else 0


def _pictures_have_doubled(db: Connection, snapshot: Snapshot) -> bool:
    """Zero-shot scores are relative to a sample of the library's pictures, tagged or not, until that sample is full."""
    sampled = snapshot.summary["background"]
    if sampled is None or 2 * sampled > features.BACKGROUND_VIDEOS:
        return False
    return len(features.background(db, snapshot.encoder)) >= max(1, 2 * sampled)
