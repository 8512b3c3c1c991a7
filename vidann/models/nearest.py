"""The words of the one video that matches best: the paper's equations 7 and 8."""

from typing import ClassVar

import numpy as np

from vidann.models.batch import Batch
from vidann.models.candidates import Candidates
from vidann.models.lookalikes import Doubles, find_lookalikes
from vidann.models.paper import PaperModel
from vidann.text.sparse import summing, with_data

# Each video outvotes all those behind it together, so they only break its ties and fill up the list.
_LOG_STEP = -np.log(4)
_LAST_RANK = 100


class NearestVideo(PaperModel):
    """Equation 7: the video that matches best over all the query's rows."""

    sees_words = False
    tuned: ClassVar[tuple[str, ...]] = ("width", "margin")

    def picture_term(self, candidates: Candidates) -> Doubles:
        batch = candidates.batch
        lookalikes = batch.shared(find_lookalikes)
        queries = lookalikes.pair_queries
        order = np.lexsort((-self.log_votes(batch), queries))
        ranks = np.empty(len(order))
        ranks[order] = np.arange(len(order)) - np.searchsorted(queries, queries)
        votes = summing(queries, len(batch), np.exp(_LOG_STEP * np.minimum(ranks, _LAST_RANK)))
        has_word = with_data(candidates.video_words, np.ones(candidates.video_words.nnz))
        term: Doubles = np.log((votes @ has_word).toarray() + np.exp(_LOG_STEP * _LAST_RANK) * candidates.priors)
        return term


class NearestShot(NearestVideo):
    """Equation 8: the video that holds the best match of any one row."""

    tuned = ("width",)

    def log_votes(self, batch: Batch) -> Doubles:
        lookalikes = batch.shared(find_lookalikes)
        nearest = np.full(len(lookalikes.pair_queries), np.inf)
        np.minimum.at(nearest, lookalikes.hit_pairs, lookalikes.hit_distances)
        votes: Doubles = -nearest / (2 * self.kernel.sigma**2) - np.log(lookalikes.pair_row_counts)
        return votes
