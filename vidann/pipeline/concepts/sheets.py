"""Contact sheets: one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from vidann.concepts.interface import Spans
from vidann.pipeline.concepts.preview import Preview
from vidann.pipeline.concepts.ranking import RankedShot
from vidann.pipeline.services import Services
from vidann.storage import videos
from vidann.storage.catalog import pages
from vidann.storage.encoders import encoders_in_use
from vidann.storage.packs import read_pieces
from vidann.storage.pieces import shots_from, thumbnails_from

SHOTS_A_VIDEO = 6


@dataclass(frozen=True, slots=True)
class _Pictures:
    shots: Spans
    jpegs: Sequence[bytes]

    def at(self, start: float, end: float) -> dict[str, Any]:
        place = max(0, int(np.searchsorted(self.shots[:, 0], (start + end) / 2, side="right")) - 1)
        return {"start": start, "end": end, "jpeg": b64encode(self.jpegs[place]).decode()}

    def spread(self) -> list[dict[str, Any]]:
        places = np.unique(np.linspace(0, len(self.shots) - 1, SHOTS_A_VIDEO).round().astype(int))
        return [self.at(*span) for span in self.shots[places].tolist()]


def preview_sheet(services: Services, previews: Sequence[Preview]) -> str:
    ids = {video.id for preview in previews for video in preview.examples}
    return _render(previews=previews, pictures={name: found.spread() for name, found in _pictures(services, ids)})


def ranking_sheet(services: Services, ranked: Sequence[RankedShot]) -> str:
    by_video = {name: list(own) for name, own in groupby(sorted(ranked, key=lambda s: s.id), key=lambda s: s.id)}
    pictures = {
        shot: found.at(shot.start, shot.end) for name, found in _pictures(services, by_video) for shot in by_video[name]
    }
    rankings = {concept: list(own) for concept, own in groupby(ranked, key=lambda shot: shot.concept)}
    return _render(rankings=rankings, pictures=pictures)


def _pictures(services: Services, ids: Collection[str]) -> Iterable[tuple[str, _Pictures]]:
    with services.catalog.read() as db:
        encoder = encoders_in_use(db)[0]
        keys = [key for page in pages(ids) for key in videos.identities(db, "id", page)]
    for stored, piece in read_pieces(services.catalog, services.objects, encoder, "thumbnails", keys):
        yield stored.id, _Pictures(shots_from(piece), thumbnails_from(piece))


def _render(**shown: Any) -> str:
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("sheet.html").render({"previews": [], "rankings": {}} | shown)
