"""Snapshots of synthetic points, and ways to watch the nodes that hold them."""

from tests.index.libraries import as_points, assert_same, clustered, leaving_out
from tests.libraries import until
from vidann.index import build_shards, local_searcher
from vidann.storage import codec, nodes, snapshots
from vidann.storage.indexes import ROOT, shard_part

SHARDS = 4
QUERIES = clustered(200, seed=77)
QUICK = {"lease_seconds": 3, "patience_seconds": 60}


def store_snapshot(services, root, shards, *, live=False):
    """An index as a rebuild leaves it before the fit."""
    with services.catalog.write() as db:
        snapshot = snapshots.begin(db, "nobody", "synthetic")
    checksums = {}
    for name, part in {ROOT: root, **{shard_part(number): shard for number, shard in enumerate(shards)}}.items():
        checksums |= snapshots.save_part(services.objects, snapshot.id, name, codec.encode(part.to_arrays()))
    with services.catalog.write() as db:
        snapshot = snapshots.amend(db, snapshot, checksums=checksums, shards=len(shards))
    return publish(services, snapshot) if live else snapshot


def publish(services, snapshot):
    with services.catalog.write() as db:
        snapshots.publish(db, snapshot, hold=False)
        return snapshots.get(db, snapshot.id)


class Index:
    """A stored snapshot, and the searcher that it was built as, which never left this process."""

    def __init__(self, services, *, points=12_000, shards=SHARDS, seed=0, live=False):
        built = build_shards(as_points(clustered(points, seed=seed)), shards)
        self.services = services
        self.oracle = local_searcher(*built)
        self.snapshot = store_snapshot(services, *built, live=live)

    def open(self):
        return self.services.searchers.open(self.snapshot)

    def check(self, searcher=None, queries=QUERIES, k=10, **left_out):
        leave_out = leaving_out(len(queries), **left_out)
        found = (searcher or self.open()).search(queries, k, leave_out)
        assert found.coverage == 1
        assert_same(found, self.oracle.search(queries, k, leave_out))

    def held(self):
        """Each living node's shards of this snapshot."""
        with self.services.catalog.read() as db:
            return {name: held.get(self.snapshot.id, []) for name, held in nodes.living_nodes(db).items()}

    def until_held(self, **counts):
        until(lambda: {name: len(shards) for name, shards in self.held().items()} == counts, 60)


def coverage(services):
    with services.catalog.read() as db:
        return nodes.shard_coverage(db)
