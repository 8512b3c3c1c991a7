"""Which of the stretches that two videos share make one a duplicate of the other."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from vidann.core.arrays import Floats
from vidann.index.prints.alignment import Stretch
from vidann.index.prints.cells import Codes, unit

# Lengths are in moments, of which a second has two.
_MIN_PART = 8
_EDGE = 4  # an intro starts, and an outro ends, this near to the ends of both videos
_LONGER_THAN_INTRO = 240
_LOOSE_END = 2
_MIN_LOOSE_COSINE = 0.25
_WHOLE = 0.75
_WHOLE_IN_PIECES = 0.9
_MIN_MOVING = 5  # fewer moments agree by chance
_MIN_STILL_LIKENESS = 0.97
_STIRRING = 0.00005  # with less, two decks of one template look alike, so their thumbnails decide


class _Bar(NamedTuple):
    """The least of each of a stretch's measures."""

    motion: float = 0
    likeness: float = 0
    agreement: float = 0
    correlation: float = -1


# The less that moves, the more another take in the same setting looks like a copy, so the more is asked.
_SAME = (
    _Bar(motion=0.09, agreement=0.35, correlation=0.5),
    _Bar(agreement=0.85),
    _Bar(agreement=0.68, correlation=0.9),
    _Bar(motion=_STIRRING, likeness=0.998, correlation=0.94),
    _Bar(motion=_STIRRING, likeness=0.998, agreement=0.6),
    _Bar(motion=0.0005, likeness=0.996, agreement=0.3),  # not slides, which do not move at all
)
_MIN_PART_AGREEMENT = 0.7  # there are many more parts of videos than whole ones to agree by chance

_PICTURE_SIZE = (64, 48)
_PATCH = 4
_MAX_PATCH_DIFFERENCE = 0.3  # in standard deviations of the picture's brightness


def is_whole(stretches: Sequence[Stretch], codes: Codes, other_codes: Codes) -> bool:
    """Whether they hold nearly all the pictures of one of the videos."""
    pictured = min(int(each.any(axis=1).sum()) for each in (codes, other_codes))
    return sum(each.pictured for each in stretches) >= (_WHOLE if len(stretches) == 1 else _WHOLE_IN_PIECES) * pictured


def copied(
    stretches: Sequence[Stretch], codes: Codes, other_codes: Codes, looks_same: Callable[[Stretch], bool]
) -> list[Stretch]:
    """`looks_same` compares thumbnails. It is asked only where too little moves for fingerprints to be sure."""
    if stretches and is_whole(stretches[:1], codes, other_codes) and _is_same(stretches[0], looks_same):
        more = [each for each in stretches[1:] if each.pictured >= _MIN_PART and _moves_alike(each)]
        return [stretches[0], *more] if more else [_to_the_ends(stretches[0], codes, other_codes)]
    alike = [each for each in stretches if _moves_alike(each) and each.agreement >= _MIN_PART_AGREEMENT]
    if is_whole(alike, codes, other_codes):
        return alike
    alike = [each for each in alike if each.pictured >= _MIN_PART]
    return alike if any(not _is_frame(each, codes, other_codes) for each in alike) else []


def same_picture(jpeg: bytes, other_jpeg: bytes) -> bool:
    """No part of the two may differ, so slides of one template are told apart by their words."""
    difference = np.abs(_levelled(jpeg) - _levelled(other_jpeg))
    return bool(cv2.blur(difference, (_PATCH, _PATCH))[2:-2, 2:-2].max() <= _MAX_PATCH_DIFFERENCE)


def _is_same(stretch: Stretch, looks_same: Callable[[Stretch], bool]) -> bool:
    return _moves_alike(stretch) or (stretch.likeness >= _MIN_STILL_LIKENESS and looks_same(stretch))


def _moves_alike(stretch: Stretch) -> bool:
    return stretch.pictured >= _MIN_MOVING and any(
        all(getattr(stretch, measure) >= least for measure, least in bar._asdict().items()) for bar in _SAME
    )


def _to_the_ends(stretch: Stretch, codes: Codes, other_codes: Codes) -> Stretch:
    """Take in the blanks at a copy's ends, and the few moments there that fast motion kept from matching."""
    offset = stretch.other_start - stretch.start

    def are_loose(start: int, end: int) -> bool:
        ours, theirs = codes[start:end], other_codes[start + offset : end + offset]
        pictured = (ours | theirs).any(axis=1).sum()
        return bool(pictured <= _LOOSE_END and np.vdot(unit(ours), unit(theirs)) >= _MIN_LOOSE_COSINE * pictured)

    first, last = max(0, -offset), min(len(codes), len(other_codes) - offset)
    start, end = stretch.start, min(stretch.start + stretch.length, last)
    start, end = first if are_loose(first, start) else start, last if are_loose(end, last) else end
    return replace(stretch, start=start, other_start=start + offset, length=end - start)


def _is_frame(stretch: Stretch, codes: Codes, other_codes: Codes) -> bool:
    """Whether it may be an intro or an outro."""
    sides = ((codes, stretch.start), (other_codes, stretch.other_start))
    before = max(each[:start].any(axis=1).sum() for each, start in sides)
    after = max(each[start + stretch.length :].any(axis=1).sum() for each, start in sides)
    return bool(min(before, after) <= _EDGE) and stretch.pictured < _LONGER_THAN_INTRO


def _levelled(jpeg: bytes) -> Floats:
    grey = np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE), np.float32)
    small = cv2.GaussianBlur(cv2.resize(grey, _PICTURE_SIZE, interpolation=cv2.INTER_AREA), (0, 0), 0.7)
    return np.asarray((small - small.mean()) / max(float(small.std()), 1.0), np.float32)
