"""What the steps work with. Which side of each seam stands behind it is no concern of theirs."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from vidann.processes.child import Pool
from vidann.processes.decoder import Decoder
from vidann.settings import Settings
from vidann.sources import Files
from vidann.storage.catalog import Catalog
from vidann.storage.objects import ObjectStore
from vidann.storage.snapshots import Snapshot

if TYPE_CHECKING:
    from vidann.core.neighbours import Searcher

Progress = Callable[[str, int, int | None], None]
"""Told what is being done, how much of it is done, and how much there is, if that is known."""


def no_progress(what: str, done: int, total: int | None) -> None:
    pass


class Runner(Protocol):
    """Runs the tasks of `vidann.pipeline.tasks`. Arguments and results are JSON: ids, counts and object keys."""

    def slots(self, task: str) -> int:
        """How many tasks of this kind can run at once. Only `extract_live` may have none."""

    def submit(self, task: str, **arguments: Any) -> Future[Any]: ...

    def check(self) -> str:
        """Say who would run the tasks, or raise Unavailable."""

    def stop(self) -> None:
        """Abandon the tasks that have not finished. The runner can be used again."""


class Searchers(Protocol):
    """Finds neighbours in any snapshot that has its index, published or not."""

    def open(self, snapshot: Snapshot) -> "Searcher":
        """Its answers cover the whole index. A partial one is asked again, and in the end raises Unavailable."""

    def preload(self, snapshot: Snapshot) -> None:
        """Return once the snapshot can be searched, so that publishing it leaves no gap."""

    def check(self) -> str:
        """Say where the shards are, or raise Unavailable."""


@dataclass(frozen=True)
class Services:
    settings: Settings
    catalog: Catalog
    objects: ObjectStore
    runner: Runner
    searchers: Searchers
    files: Files
    progress: Progress = no_progress
    decoders: Pool[Decoder] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "decoders", Pool(lambda: Decoder(self.settings)))

    def close(self) -> None:
        self.runner.stop()
        self.decoders.close()
        self.catalog.close()
