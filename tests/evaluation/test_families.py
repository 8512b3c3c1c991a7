from collections import Counter

from vidann.evaluation.families import MOST_WORKS, Link, join_groups


def groups(links, own, channels=None):
    numbers, moved = join_groups([Link(*link) for link in links], own, channels or {})
    return {video: numbers.get(video, moved.get(group, group)) for video, group in own.items()}, moved


def alone(count):
    return {video: 1000 + video for video in range(count)}


def test_any_number_of_copies_is_one_group_with_their_excerpt():
    found, _ = groups([(n, n + 1, 1.0) for n in range(500)] + [(501, 7, 0.1)], alone(502))
    assert set(found.values()) == {1000}


def test_compilations_do_not_chain_a_library():
    found, _ = groups([(n, n + 1, 0.1) for n in range(500)], alone(501))
    assert max(Counter(found.values()).values()) == MOST_WORKS


def test_a_copy_joins_its_original_s_channel_however_large():
    assert groups([(0, 1, 1.0)], {0: 1000, 1: 7}, {7: 9000}) == ({0: 7, 1: 7}, {})


def test_small_channels_merge_and_large_ones_only_lose_the_copy():
    assert groups([(0, 1, 1.0)], {0: 7, 1: 8}, {7: 3, 8: 4}) == ({0: 7, 1: 7}, {8: 7})
    assert groups([(0, 1, 1.0)], {0: 7, 1: 8}, {7: 300, 8: 4}) == ({0: 7, 1: 7}, {})


def test_copies_get_the_same_group_whichever_came_first():
    assert join_groups([Link(2, 1, 1.0)], {1: 70, 2: 50}, {}) == ({1: 50}, {})
    assert join_groups([Link(2, 1, 1.0)], {1: 50, 2: 70}, {}) == ({2: 50}, {})
