"""Contact sheets: one HTML page that needs no other file."""

from base64 import b64encode
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from vidann.pipeline.concepts.preview import Preview
from vidann.pipeline.concepts.ranking import RankedShot
from vidann.pipeline.extract.thumbnails import Pictures, read_pictures
from vidann.pipeline.services import Services

SHOTS_A_VIDEO = 6


def preview_sheet(services: Services, previews: Sequence[Preview]) -> str:
    ids = {video.id for preview in previews for video in preview.examples}
    return _render(previews=previews, pictures={name: _spread(found) for name, found in read_pictures(services, ids)})


def ranking_sheet(services: Services, ranked: Sequence[RankedShot]) -> str:
    by_video = {name: list(own) for name, own in groupby(sorted(ranked, key=lambda s: s.id), key=lambda s: s.id)}
    pictures = {
        shot: _shown(found, shot.start, shot.end)
        for name, found in read_pictures(services, by_video)
        for shot in by_video[name]
    }
    rankings = {concept: list(own) for concept, own in groupby(ranked, key=lambda shot: shot.concept)}
    return _render(rankings=rankings, pictures=pictures)


def _shown(pictures: Pictures, start: float, end: float) -> dict[str, Any]:
    return {"start": start, "jpeg": b64encode(pictures.at((start + end) / 2)).decode()}


def _spread(pictures: Pictures) -> list[dict[str, Any]]:
    places = np.unique(np.linspace(0, len(pictures.shots) - 1, SHOTS_A_VIDEO).round().astype(int))
    return [_shown(pictures, *span) for span in pictures.shots[places].tolist()]


def _render(**shown: Any) -> str:
    templates = Environment(loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined)
    return templates.get_template("sheet.html").render({"previews": [], "rankings": {}} | shown)
