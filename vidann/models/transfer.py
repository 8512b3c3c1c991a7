"""Label transfer, the paper's equation 6, and its forms that see only the pictures or only the words."""

import numpy as np

from vidann.models.candidates import Candidates
from vidann.models.lookalikes import Doubles, find_lookalikes
from vidann.models.paper import LOG_FLOOR, PaperModel
from vidann.text.sparse import summing


class Transfer(PaperModel):
    """Every lookalike votes for its words. The rest of the library, at epsilon, votes for the prior."""

    def picture_term(self, candidates: Candidates) -> Doubles:
        batch = candidates.batch
        lookalikes = batch.shared(find_lookalikes)
        queries = lookalikes.pair_queries
        log_votes = lookalikes.one_vote_a_group(self.log_votes(batch))
        # At least one group is left over, or a small library would rule out every word that no lookalike has.
        others = np.maximum(batch.counts.groups - np.bincount(queries[lookalikes.voters], minlength=len(batch)), 1)
        best = np.zeros(len(batch))
        np.maximum.at(best, queries, log_votes)
        votes = summing(queries, len(batch), np.exp(np.maximum(log_votes - best[queries], LOG_FLOOR)))
        prior_votes = others * np.exp(np.maximum(-best, LOG_FLOOR))
        term: Doubles = np.log((votes @ candidates.video_words).toarray() + prior_votes[:, None] * candidates.priors)
        return term


class VisualTransfer(Transfer):
    sees_words = False
    tuned = ("width", "margin", "row_damping", "rarity")


class TextTransfer(PaperModel):
    sees_pictures = False
    tuned = ("pseudo_count", "background", "word_damping", "rarity")

    def picture_term(self, candidates: Candidates) -> Doubles:
        return candidates.log_priors
