from collections import Counter
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from vidann.cluster.placement import place, to_hold

names = st.lists(st.text(min_size=1, max_size=6), min_size=1, max_size=9, unique=True)


@given(st.integers(1, 60), names, st.integers(1, 4))
def test_each_shard_has_its_replicas_on_evenly_filled_nodes(shards, nodes, replicas):
    placed = place(shards, nodes, replicas)
    copies = Counter(shard for held in placed.values() for shard in held)
    assert copies == dict.fromkeys(range(shards), min(replicas, len(nodes)))
    sizes = [len(held) for held in placed.values()]
    assert max(sizes) - min(sizes) <= 1
    assert place(shards, reversed(nodes), replicas) == placed


def test_few_shards_move_when_a_node_joins():
    nodes = [f"node-{number}" for number in range(10)]
    before, after = place(200, nodes[:-1], 1), place(200, nodes, 1)
    moved = sum(len(after[node] - before.get(node, set())) for node in nodes)
    assert 20 <= moved <= 50  # The newcomer's share is 20, and dealing them out in turn would move 180.


def test_a_shard_is_kept_until_its_new_holder_has_it():
    snapshot = SimpleNamespace(id="s", shards=4)
    first, second = sorted(place(4, ["old", "new"], 1)["new"])
    living = {"old": {"s": [0, 1, 2, 3]}, "new": {"s": [first]}}
    assert to_hold("old", snapshot, living, 1) == {0, 1, 2, 3} - {first}
    assert to_hold("new", snapshot, living, 1) == {first, second}
