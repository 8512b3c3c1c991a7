import numpy as np
import pytest

from tests.duplicates.footage import codes, noisy
from vidann.index.prints.alignment import alignments
from vidann.index.prints.cells import MOST_IN_CELL, near, signatures
from vidann.index.prints.runs import candidates, entries, merged, to_merge


def test_cells_find_only_what_an_exact_search_does_and_most_of_it():
    stored = codes(0, 5000)
    asking, table = noisy(stored[::20], 1), np.sort(signatures(stored))
    exact = np.bitwise_count(signatures(asking)[:, None] ^ table) <= 5
    found = np.zeros_like(exact)
    for ((_, askers, places, _),) in near(asking, [table], cell_bits=24, radius=5):
        found[askers, places] = True
    assert exact.sum() > 450
    assert not (found & ~exact).any()
    assert found.sum() > 0.95 * exact.sum()


def test_a_crowded_cell_is_read_only_in_part():
    one = codes(0)[:1]
    (((_, askers, _, _),),) = near(one, [np.repeat(signatures(one), 5000)], cell_bits=24, radius=0)
    assert len(askers) == MOST_IN_CELL


def test_a_merge_in_parts_loses_nothing_and_is_searched_alike():
    videos = [entries(serial, codes(serial, 50)) for serial in range(30)]
    parts = list(merged(videos, without=[3], most=200))
    assert len(parts) == 15
    expected = sorted(pair for serial, part in enumerate(videos) if serial != 3 for pair in zip(*part, strict=True))
    assert [pair for part in parts for pair in zip(*part, strict=True)] == expected
    for serial in range(30):
        found = candidates(noisy(codes(serial, 50)[20:30], 0), parts, np.array([5]), 1)
        assert (serial in found) == (serial not in (3, 5))


def test_runs_stay_few_and_a_print_is_rewritten_log_n_times():
    sizes, written = {}, 0
    for name in range(1024):
        sizes[name] = 1
        if chosen := to_merge(sizes):
            sizes[name] = sum(sizes.pop(each) for each in chosen)
            written += sizes[name]
        assert len(sizes) <= 10
    assert written <= 1024 * 10


def test_stored_signatures_keep_their_meaning():
    assert signatures((np.arange(64) * 37 % 101 - 50).astype(np.int8)[None]).tolist() == [0x3EC7AAF1BDAC67FA]


@pytest.mark.parametrize(("length", "start", "end"), [(12, 3, 11), (40, 0, 40), (300, 100, 130), (300, 50, 200)])
def test_two_videos_line_up_alike_whichever_came_first(length, start, end):
    source = codes(0, length)
    copy = noisy(source[start:end], 1)
    sides = list(alignments(copy, source, np.arange(len(copy))))
    assert [(best.start, best.other_start, best.length) for best, *_ in sides] == [(0, start, end - start)] * 2
    assert [[each.turned() for each in side] for side in alignments(source, copy, np.arange(start, end))] == sides
