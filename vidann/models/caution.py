"""Which long shots fill a list up. Scores at or over the default threshold are never touched.

A list of fixed length often has more places than the video has tags. If its spare places go to rare tags, most of a
rare tag's suggestions are wrong. Where held-out videos show that, rare long shots are marked down.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit, logit

from vidann.metrics.ranking import precision_at, tag_averaged_f1, top_lists
from vidann.text.sparse import with_data

_LADDER = (0.5, 1.0)
_PLACES = 5
# A step up the ladder must gain this share of the F1 averaged over tags, and all may cost this share of the precision.
_MIN_GAIN, _MAX_COST = 0.02, 0.02
# On fewer videos, such a gain is noise.
_MIN_VIDEOS = 500


def marked_down(scores: csr_array, uses: NDArray[np.float64], threshold: float, caution: float) -> csr_array:
    """The odds of a tag that is n times rarer than the commonest fall by up to n ** caution, as its score nears 0."""
    rarities = np.log((uses.max(initial=0) + 2) / (uses[scores.indices] + 2))
    return with_data(
        scores, expit(logit(scores.data) - caution * rarities * np.maximum(1 - scores.data / threshold, 0))
    )


def choose_caution(scores: csr_array, truth: csr_array, uses: NDArray[np.float64], threshold: float) -> float:
    if truth.shape[0] < _MIN_VIDEOS:
        return 0.0
    lists = {one: top_lists(marked_down(scores, uses, threshold, one), _PLACES)[0] for one in (0.0, *_LADDER)}
    best = 0.0
    for caution in _LADDER:
        gains = tag_averaged_f1(lists[caution], truth) > (1 + _MIN_GAIN) * tag_averaged_f1(lists[best], truth)
        cheap = precision_at(lists[caution], truth, _PLACES) >= (1 - _MAX_COST) * precision_at(lists[0], truth, _PLACES)
        if gains and cheap:
            best = caution
    return best
