"""The paper's equation 9, in which rows belong to words and not to videos."""

import numpy as np
from scipy.sparse import csr_array

from vidann.models.candidates import Candidates
from vidann.models.lookalikes import Doubles, find_lookalikes
from vidann.models.paper import LOG_FLOOR, PaperModel
from vidann.text.sparse import summing, with_data


class WordCentric(PaperModel):
    """Each row of the query is explained by the rows of all the videos that have the word."""

    def picture_term(self, candidates: Candidates) -> Doubles:
        batch = candidates.batch
        lookalikes = batch.shared(find_lookalikes)
        row_queries = np.repeat(np.arange(len(batch)), batch.row_counts)
        lifts = np.minimum(self.kernel.log_lift(lookalikes.hit_distances), -LOG_FLOOR)
        shape = (len(row_queries), len(lookalikes.pair_queries))
        gains = csr_array((np.expm1(lifts), (lookalikes.hit_rows, lookalikes.hit_pairs)), shape=shape)
        by_word = gains @ candidates.row_words
        by_query = summing(row_queries, len(batch), self.kernel.powers(batch.row_counts)[row_queries])
        term: Doubles = (by_query @ with_data(by_word, np.log1p(by_word.data))).toarray()
        return candidates.log_priors + term
