"""Writes a ranking as a TREC run."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import quote

import numpy as np

MAX_RUN_SHOTS = 2_000
"""TRECVID's limit for a topic."""

# trec_eval takes a line that starts with # for a comment.
_UNSAFE = re.compile(r"[\s%\0-\x1f\x7f]|\A#")
# Parts equal scores near zero, where single precision alone would take a step of 1e-45.
_LEAST_STEP = np.float32(1e-12)


def run_lines(topic: str, ranked: Iterable[tuple[str, float]], run_name: str) -> Iterator[str]:
    """Lines, without their ends, for the first MAX_RUN_SHOTS of (shot id, score), best first.

    trec_eval ignores ranks and sorts by score, so a score that ties with the one before is lowered by a hair.
    """
    ceiling = np.float32(np.inf)
    for rank, (shot, score) in enumerate(islice(ranked, MAX_RUN_SHOTS), 1):
        written = min(ceiling, np.float32(score))
        ceiling = min(np.nextafter(written, np.float32(-np.inf)), written - _LEAST_STEP)
        yield f"{trec_field(topic)} Q0 {trec_field(shot)} {rank} {float(written):.9g} {trec_field(run_name)}"


def trec_field(text: str) -> str:
    """Percent-encodes what would break a field in two, and the percent sign, so that no two ids become one."""
    return _UNSAFE.sub(lambda found: quote(found[0]), text)
