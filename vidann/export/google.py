"""JSON in the shape of Google Video Intelligence's `AnnotateVideoResponse`, with labels and shots."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from vidann.concepts.interface import Spans
from vidann.concepts.pooling import overlaps
from vidann.storage.catalog import to_json
from vidann.storage.status import VideoState

START, END = '{"annotationResults":[', "]}\n"
MIN_OVERLAP_SECONDS = 0.01
"""Stored times are rounded, so a span may reach a hair into the next shot."""


def annotation_results(video: VideoState, shots: Spans) -> str:
    """One `VideoAnnotationResults`. An accepted tag has a confidence of 1."""
    whole = (0.0, video.duration or 0.0)
    labels = [*((tag, None, 1.0) for tag in video.accepted), *((one.tag, one.id, one.score) for one in video.tags)]
    seen: defaultdict[str, dict[int, float]] = defaultdict(dict)
    sightings = [
        *((one.tag, span, one.score) for one in video.tags for span in one.evidence.seconds),
        *((hit.concept, (hit.start, hit.end), hit.score) for hit in video.concepts),
    ]
    if sightings and len(shots):
        shared = overlaps(np.array([span for _, span, _ in sightings]), shots).tocoo()
        for row, shot in zip(
            *(side[shared.data > MIN_OVERLAP_SECONDS].tolist() for side in shared.coords), strict=True
        ):
            name, _, score = sightings[row]
            seen[name][shot] = max(score, seen[name].get(shot, 0))
    terms = {one.tag: one.id for one in video.tags}
    results = {
        "inputUri": video.id,
        "segment": _segment(whole),
        "segmentLabelAnnotations": [_label(tag, term, [(whole, score)]) for tag, term, score in labels],
        "shotLabelAnnotations": [
            _label(name, terms.get(name), [(shots[shot], own[shot]) for shot in sorted(own)])
            for name, own in seen.items()
        ],
        "shotAnnotations": [_segment(shot) for shot in shots],
    }
    failure = {"error": {"code": 3, "message": video.reason}} if video.state == "failed" else {}  # INVALID_ARGUMENT
    return to_json(results | failure)


def _label(name: str, term: str | None, segments: Iterable[tuple[Iterable[float], float]]) -> dict[str, Any]:
    return {
        "entity": {"description": name} | ({"entityId": term} if term else {}),
        "segments": [{"segment": _segment(span), "confidence": score} for span, score in segments],
    }


def _segment(span: Iterable[float]) -> dict[str, str]:
    start, end = span
    return {"startTimeOffset": f"{start:.3f}s", "endTimeOffset": f"{end:.3f}s"}
