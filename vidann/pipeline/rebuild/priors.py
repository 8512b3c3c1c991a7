"""What a fit is told beside its teachers."""

from vidann.features.starter import starter_tags
from vidann.models.priors import Priors
from vidann.pipeline.extract.shared_models import shared_tag_vectors
from vidann.pipeline.review.rules import current_rules
from vidann.pipeline.services import Services
from vidann.storage import features
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import rows_from

BACKGROUND_ROWS = 32
"""Of each video, so that a sample of long ones fits in memory."""


def gather_priors(services: Services, encoder: str) -> tuple[Priors, int | None]:
    """Also how many videos make the background, or None if the encoder has no text tower to use one."""
    rules, settings = current_rules(services.catalog), services.settings
    vectors = shared_tag_vectors(services, encoder)
    with services.catalog.read() as db:
        keys = features.background(db, encoder) if vectors else []
    pieces = read_pieces(services.catalog, services.objects, encoder, "rows", keys)
    background = {stored.video: rows_from(piece).thinned(BACKGROUND_ROWS) for stored, piece in pieces}
    priors = Priors(
        added=[rule.tag for rule in rules.by_key.values() if rule.added and rules.allows(rule.key)],
        closed=rules.closed,
        blocked=rules.withheld,
        other_labels={rule.tag: rule.merged_into for rule in rules.by_key.values() if rule.merged_into},
        starter=starter_tags() if background and settings.starter_tags else (),
        tag_vectors=vectors if background else None,
        background=[background[key] for key in keys if key in background],
    )
    return priors, len(keys) if vectors else None
