"""How much better a video's suggestions fit its own tags than they fit another video's."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from vidann.metrics.ranking import NO_TAG, hits_in, top_lists

_PLACES = 10
# Each list is also tried on this many other videos.
_STRANGERS = 32
# A tag on more of the videos than this would be right by luck, and hide whatever the others do.
_MAX_SHARE = 0.6


def skills(scores: csr_array, truth: csr_array) -> NDArray[np.float64]:
    """For each video, the reciprocal rank of its first right tag, rescaled so that luck averages 0 and the best is 1.

    Shuffled tags give about 0 in any library, and further tags on a video cannot make its first right one later.
    NaN for a video with no tag to find, or no suggestion.
    """
    common = np.bincount(truth.indices, minlength=truth.shape[1]) > _MAX_SHARE * truth.shape[0]
    scores, truth = scores[:, ~common], truth[:, ~common]
    lists, _ = top_lists(scores, _PLACES)
    measured = np.flatnonzero((lists[:, 0] != NO_TAG) & (np.diff(truth.indptr) > 0))
    skill = np.full(len(lists), np.nan)
    if len(measured) > 1:
        lists, truth = lists[measured], truth[measured]
        shifts = np.unique(np.linspace(1, len(lists) - 1, _STRANGERS).astype(int))
        own, *others = (
            (hits_in(np.roll(lists, shift, axis=0), truth) / np.arange(1, _PLACES + 1)).max(axis=1)
            for shift in (0, *shifts)
        )
        luck = np.mean(others, axis=0)
        if luck.mean() < 1:
            skill[measured] = (own - luck) / (1 - luck.mean())
    return skill
