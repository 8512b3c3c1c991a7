"""The index of a library's fingerprints: sorted runs of signatures, each with the serial number of its video."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidann.core.arrays import Ints
from vidann.index.prints.cells import BITS, Codes, Signatures, changes, near, signatures

PART_PRINTS = 1 << 21
"""About what a merge holds in memory at once: 25 MB."""
# Fixed, so that what is found does not depend on how large a run is. At 300 million prints the mean cell holds 18.
_CELL_BITS = 24
_RADIUS = 12  # bits; a cosine of about 0.83
# A moment votes for the videos that are most like it, and for the earliest, which all copies of a video agree on.
_NEAREST = 8
_EARLIEST = 2
_MIN_WEIGHT = 10  # a large index has lone, distant likenesses for any video, and lining them up is the main cost


class Part(NamedTuple):
    signatures: Signatures
    serials: NDArray[np.int32]


def entries(serial: int, codes: Codes) -> Part:
    own = np.unique(signatures(codes[changes(codes)]))
    return Part(own, np.full(len(own), serial, np.int32))


def merged(parts: Sequence[Part], without: Sequence[int] = (), most: int = PART_PRINTS) -> Iterator[Part]:
    """The parts of one run, from sorted parts of any."""
    count = -(-sum(len(part.serials) for part in parts) // most)
    edges = np.array([(place << BITS) // count for place in range(1, count)], np.uint64)
    cuts = [[0, *part.signatures.searchsorted(edges), len(part.serials)] for part in parts]
    for place in range(count):
        slices = [(part, slice(own[place], own[place + 1])) for part, own in zip(parts, cuts, strict=True)]
        signs = np.concatenate([part.signatures[some] for part, some in slices])
        serials = np.concatenate([part.serials[some] for part, some in slices])
        order = np.lexsort((serials, signs))
        order = order[~np.isin(serials[order], without)]
        if len(order):
            yield Part(signs[order], serials[order])


def to_merge(sizes: Mapping[str, int]) -> list[str]:
    """The runs to merge so that each is larger than all smaller ones together. Then there are at most log n."""
    names = sorted(sizes, key=lambda name: sizes[name])
    totals = np.cumsum([sizes[name] for name in names])
    last = max((place for place in range(1, len(names)) if sizes[names[place]] <= totals[place - 1]), default=-1)
    return names[: last + 1]


def candidates(codes: Codes, parts: Sequence[Part], without: Ints, most: int) -> dict[int, Ints]:
    """The videos likeliest to share footage with this one, earliest first, with the moments that voted for each."""
    asked = changes(codes)
    votes: list[Ints] = [np.empty((3, 0), np.intp)]
    for found in near(codes[asked], [part.signatures for part in parts], cell_bits=_CELL_BITS, radius=_RADIUS):
        finds = [[asked[askers], parts[part].serials[places], distances] for part, askers, places, distances in found]
        everything = np.hstack([votes[0], *finds])
        votes.append(_votes(everything[:, ~np.isin(everything[1], without)]))
    moments, serials, distances = np.hstack(votes)
    videos, owners = np.unique(serials, return_inverse=True)
    weights = np.bincount(owners, (_RADIUS + 1 - distances) ** 2)
    likeliest = np.argsort(-weights, kind="stable")[:most]
    likeliest = likeliest[weights[likeliest] >= _MIN_WEIGHT]
    return {int(videos[place]): moments[owners == place] for place in np.sort(likeliest)}


def _votes(finds: Ints) -> Ints:
    """Of (3, finds) moments, serials and distances."""
    finds = finds[:, np.lexsort(finds[::-1])]
    finds = finds[:, np.diff(finds[:2], prepend=-1).any(axis=0)]
    rank = np.arange(finds.shape[1]) - finds[0].searchsorted(finds[0])
    chosen = rank < _EARLIEST
    chosen[np.lexsort((finds[2], finds[0]))[rank < _NEAREST]] = True
    return finds[:, chosen]
