"""How much a reviewer's decisions on one video would teach."""

from collections.abc import Sequence

import numpy as np

from vidann.core.suggestions import Suggestion
from vidann.models.corpus import TAG_USES, Corpus
from vidann.models.videos import Video


def teaching_worth(corpus: Corpus, video: Video, suggested: Sequence[Suggestion]) -> float:
    """A decision teaches most where the score is near a half, and where few videos have the tag so far."""
    if video.metadata.private or not suggested:
        return 0.0
    scores = np.array([one.score for one in suggested])
    uses = corpus.totals[TAG_USES, corpus.vocabulary.numbers(one.key for one in suggested)]
    return round(float((4 * scores * (1 - scores) / np.sqrt(1 + uses)).sum()), 4)
