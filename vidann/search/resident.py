"""What a process holds in memory for searching. Each search first takes in what has changed in the catalog."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from threading import Lock
from typing import Generic, Protocol, Self, TypeVar
from weakref import WeakKeyDictionary

from sqlalchemy import Connection

from vidann.features.encoders import TextTower, load_text_tower
from vidann.features.summaries import Summary
from vidann.pipeline.extract.searchable import fill_summaries, make_terms
from vidann.pipeline.extract.shared_models import ready_encoder
from vidann.pipeline.services import Services
from vidann.search.scan import Summaries
from vidann.storage import searching
from vidann.storage.catalog import PAGE, Catalog, library_state, pages
from vidann.text.postings import BLOCK_VIDEOS, Terms

SUMMARY_BLOCK_VIDEOS = 1024
"""A change copies its block, which at this size takes about a millisecond."""
WORTH_STORING = PAGE // 5
"""Fewer videos' terms are made again in moments, so a search among live edits need not wait for the writers' turn."""


class _Block(Protocol):
    def without(self, keys: Collection[int]) -> Self: ...

    def __add__(self, other: Self, /) -> Self: ...


Block = TypeVar("Block", bound=_Block)


class _Blocks(Generic[Block]):
    """Each holds a range of keys. One is replaced and never changed, so that other threads can go on scanning it."""

    def __init__(self, size: int, changed_since: Callable[[Connection, int], Sequence[int]]) -> None:
        self._size, self._changed_since = size, changed_since
        self._blocks: dict[int, Block] = {}
        self._counter = self._removals = 0

    def current(self, catalog: Catalog, load: Callable[[list[int]], Block | None]) -> list[Block]:
        with catalog.read() as db:
            counter = library_state(db).counter
            if counter == self._counter:
                return list(self._blocks.values())
            changed, removals = self._changed_since(db, self._counter), searching.removal_count(db)
            removed = searching.removed_keys(db) if self._blocks and removals != self._removals else []
        for number, keys in self._by_block([*changed, *removed]):
            if number in self._blocks:
                self._blocks[number] = self._blocks[number].without(keys)
        for number, keys in self._by_block(changed):
            if new := load(keys):
                self._blocks[number] = self._blocks[number] + new if number in self._blocks else new
        self._counter, self._removals = counter, removals
        return list(self._blocks.values())

    def _by_block(self, keys: Iterable[int]) -> Iterator[tuple[int, list[int]]]:
        return ((number, list(some)) for number, some in groupby(sorted(keys), lambda key: key // self._size))


class Resident:
    def __init__(self) -> None:
        self._lock = Lock()
        self._terms: _Blocks[Terms] = _Blocks(BLOCK_VIDEOS, searching.reworded_since)
        self._summaries: dict[str, _Blocks[Summaries]] = {}
        self._towers: dict[str, TextTower] = {}

    def terms(self, services: Services) -> list[Terms]:
        with self._lock:
            return self._terms.current(services.catalog, partial(_load_terms, services))

    def summaries(self, services: Services, encoder: str) -> list[Summaries]:
        with self._lock:
            if encoder not in self._summaries:
                fill_summaries(services, encoder)
                blocks: _Blocks[Summaries] = _Blocks(
                    SUMMARY_BLOCK_VIDEOS, lambda db, counter: searching.summarised_since(db, encoder, counter)
                )
                self._summaries = {encoder: blocks}
            load = partial(_load_summaries, services.catalog, encoder)
            return self._summaries[encoder].current(services.catalog, load)

    def tower(self, services: Services, encoder: str) -> TextTower:
        with self._lock:
            if encoder not in self._towers:
                name = ready_encoder(services, encoder)
                self._towers = {encoder: load_text_tower(name, services.settings.model_places())}
            return self._towers[encoder]


_residents: WeakKeyDictionary[Catalog, Resident] = WeakKeyDictionary()


def resident(services: Services) -> Resident:
    return _residents.setdefault(services.catalog, Resident())


def _load_summaries(catalog: Catalog, encoder: str, keys: list[int]) -> Summaries | None:
    with catalog.read() as db:
        rows = searching.summaries_of(db, encoder, keys)
    read = {key: Summary(hubness, mean, codes) for key, hubness, mean, codes, _ in rows}
    return Summaries.of(read) if read else None


def _load_terms(services: Services, keys: list[int]) -> Terms | None:
    """Extraction stores terms. Those of text-only videos, and of videos edited since, are made here."""
    terms: dict[int, bytes] = {}
    for page in pages(keys):
        with services.catalog.read() as db:
            terms |= searching.stored_terms(db, page)
            lacking = [key for key in page if key not in terms]
            made = make_terms(db, lacking) if lacking else {}
        if len(made) >= WORTH_STORING:
            services.progress("Indexing words for search", page[-1], None)
            with services.catalog.write() as db:
                searching.store_terms(db, made)
        terms |= {key: own for key, (_, own) in made.items()}
    return Terms.of(terms) if terms else None
