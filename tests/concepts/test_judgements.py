import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN
from vidann.concepts.judgements import shot_labels, shot_relevance
from vidann.metrics.inferred import NOT_POOLED

SHOTS = np.array([[0.0, 10], [10, 20], [20, 30], [30, 40]])
SPANS = st.tuples(st.integers(0, 30), st.integers(1, 10)).map(lambda span: (span[0], sum(span)))


def test_a_cut_placed_a_little_differently_does_not_spill_over():
    judged = [(0, 10.4, SHOWS), (10.4, 20.2, LACKS), (20.2, 30.1, UNKNOWN)]
    assert shot_relevance(SHOTS, judged).tolist() == [SHOWS, LACKS, UNKNOWN, NOT_POOLED]
    assert shot_labels(SHOTS, judged).tolist() == [SHOWS, LACKS, UNKNOWN, UNKNOWN]


def test_a_brief_sighting_counts_and_a_brief_absence_does_not():
    assert shot_labels(SHOTS[:2], [(0, 10, LACKS), (2, 3, SHOWS), (12, 13, LACKS)]).tolist() == [SHOWS, UNKNOWN]


@given(st.lists(SPANS), st.lists(st.tuples(SPANS, st.sampled_from([SHOWS, LACKS, UNKNOWN]))))
def test_agrees_with_counting_seconds(shots, judged):
    def naive(start, end):
        if any(verdict == SHOWS and start <= sum(span) / 2 < end for span, verdict in judged):
            return SHOWS
        for wanted in (SHOWS, LACKS, UNKNOWN):
            seconds = {second for span, verdict in judged if verdict == wanted for second in range(*span)}
            if 2 * len(seconds & set(range(start, end))) >= end - start:
                return wanted
        return NOT_POOLED

    found = shot_relevance(np.array(shots, float).reshape(-1, 2), [(*span, verdict) for span, verdict in judged])
    assert found.tolist() == [naive(*shot) for shot in shots]
