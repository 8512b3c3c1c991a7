"""Doctor: try each thing that the library depends on, and say what to do about those that fail."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from vidann.core.errors import LibraryError, VidannError
from vidann.features.encoders import encoder_identity
from vidann.pipeline.extract.encoders import encoder_name
from vidann.pipeline.ingest.scheduled import check_sources
from vidann.pipeline.services import Services
from vidann.settings import DEFAULT_ENCODER
from vidann.storage import features, journal, ownership, packs, snapshots
from vidann.storage.encoders import encoders_in_use
from vidann.storage.status import read_status


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    ok: bool
    detail: str


def checked(name: str, check: Callable[[], str]) -> Check:
    try:
        return Check(name, True, check())
    except VidannError as error:
        return Check(name, False, str(error))


def doctor(services: Services, *, repair: bool = False) -> Iterator[Check]:
    checks: dict[str, Callable[[Services], str]] = {
        "object store": _object_store,
        "decoder": _decoder,
        "workers": lambda services: services.runner.check(),
        "shards": lambda services: services.searchers.check(),
        "sources": check_sources,
        "features": partial(_features, repair=repair),
        "snapshot": _snapshot,
        "journal": _journal,
        "videos": _videos,
    }
    if not services.settings.database_url:
        checks = {"catalog file": _catalog_file} | checks
    return (checked(name, partial(check, services)) for name, check in checks.items())


def _catalog_file(services: Services) -> str:
    services.catalog.verify()
    return "Every page of it can be read."


def _object_store(services: Services) -> str:
    ownership.require(services.catalog, services.objects)
    key = f"scratch/doctor/{uuid4().hex}"
    services.objects.put(key, b"written")
    services.objects.get(key)
    services.objects.delete([key])
    return f"{services.objects.name} can be written and read."


def _decoder(services: Services) -> str:
    with services.catalog.read() as db:
        encoders = encoders_in_use(db) or [encoder_identity(services.settings.encoder or DEFAULT_ENCODER)]
    with services.decoders.borrow() as decoder:
        for encoder in encoders:
            decoder.prepare(encoder_name(encoder), 1)
    return f"Starts, and loads {' and '.join(encoders)}."


def _features(services: Services, repair: bool) -> str:
    with services.catalog.read() as db:
        keys = [pack.key for pack in features.pack_use(db)]
    damaged = []
    for done, key in enumerate(keys):
        services.progress("Checking the features", done, len(keys))
        with services.catalog.read() as db:
            rows = features.in_packs(db, [key])
        damaged += packs.still_in_place(services.catalog, set(rows) - packs.read_whole(services.objects, rows).keys())
    if not damaged:
        return f"{len(keys):,} packs match their checksums."
    if not repair:
        raise LibraryError(
            f"The features of {len(damaged):,} videos are missing or damaged, as in {damaged[0].pack}. Restore the "
            "packs from a backup, or run `vidann doctor --repair` to extract those videos again."
        )
    packs.extract_again(services.catalog, services.objects, damaged)
    return f"{len(damaged):,} videos with damaged features are queued. Run `vidann extract`."


def _snapshot(services: Services) -> str:
    with services.catalog.read() as db:
        live = snapshots.live(db)
    if not live:
        return "None yet. One is built once there are tagged videos."
    for part in live.checksums:
        snapshots.open_part(services.objects, live, part).close()
    return f"{live.id} matches its checksums."


def _journal(services: Services) -> str:
    if lost := journal.lost(services.catalog, services.objects):
        raise LibraryError(
            f"The catalog lacks {len(lost):,} removals or changes of privacy that the object store records, so it is "
            "older or another library's. If it was restored or made anew, run `vidann restore`."
        )
    return "The catalog has every removal that the object store records."


def _videos(services: Services) -> str:
    with services.catalog.read() as db:
        status = read_status(db)
    return f"{status.videos:,} in all, {status.waiting:,} waiting, {status.failed:,} set aside (see `vidann status`)."
