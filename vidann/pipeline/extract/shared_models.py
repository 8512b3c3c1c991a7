"""Converted models and tags' vectors in the object store, so that only one machine of a cluster makes them."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from uuid import uuid4

from sqlalchemy import exists, select

from vidann.features.converted import ModelFile
from vidann.features.encoders import model_files, tag_vectors
from vidann.features.weights import sha256
from vidann.pipeline.extract.encoders import encoder_name
from vidann.pipeline.services import Services
from vidann.processes.quota import usable_processes
from vidann.storage.catalog import Now
from vidann.storage.leases import hold_lease
from vidann.storage.objects import MissingObject, ObjectStore, StoredObject
from vidann.storage.schema import leases

if TYPE_CHECKING:
    from vidann.core.arrays import Floats
    from vidann.models.priors import TagVectors

log = logging.getLogger(__name__)

BLOCK_BYTES = 16 << 20
"""The most of a model that a download holds in memory."""
POLL_SECONDS = 1.0


def ready_encoder(services: Services, identity: str) -> str:
    """The encoder's name, once a machine that shares a bucket has its models. Cheap if it has them already."""
    name, settings = encoder_name(identity), services.settings
    if settings.object_store and not all(file.exists() for file in model_files(name, settings.model_places(), True)):
        deliver_models(services, name)
    return name


def shared_tag_vectors(services: Services, identity: str) -> "TagVectors | None":
    """A call embeds only so many tags, so a machine that began with none would never cover a large vocabulary."""
    settings = services.settings
    cache = tag_vectors(ready_encoder(services, identity), settings.model_places(), usable_processes(settings))
    if cache is None or not settings.object_store:
        return cache
    exchange = partial(_exchange, services.objects, f"models/{identity}/tags/", cache.folder)

    def vectors(tags: Sequence[str]) -> "Floats":
        exchange()
        found = cache(tags)
        exchange()
        return found

    return vectors


def _exchange(objects: ObjectStore, prefix: str, folder: Path) -> None:
    """Give each side the files that it lacks. None ever changes, and the cache passes over a damaged one."""
    stored = {PurePosixPath(each.key).name for each in objects.list(prefix) if each.key.endswith(".npz")}
    with suppress(OSError, MissingObject):  # Those tags are then embedded again.
        folder.mkdir(parents=True, exist_ok=True)
        local = {path.name for path in folder.glob("*.npz")}
        for name in local - stored:
            objects.put(prefix + name, (folder / name).read_bytes())
        for name in stored - local:
            draft = folder / f"{uuid4().hex}.partial"
            draft.write_bytes(objects.get(prefix + name))
            draft.replace(folder / name)


def deliver_models(services: Services, name: str) -> None:
    """Afterwards both this machine's cache and the object store hold the encoder's models, unless they are baked in."""
    from vidann.features.runtime import precisions

    places = services.settings.model_places()
    files = [file for int8 in precisions() for file in model_files(name, places, int8) if not file.baked.exists()]
    if not (files := _lacking(services.objects, files)):
        return
    log.info("%s has no %s yet. One machine makes it, and the others wait.", services.objects.name, files[0].name)
    # One turn covers both towers, as they come from one download.
    turn = f"scratch/{name}/converter"
    with hold_lease(services.catalog, services.settings.lease_seconds) as lease:
        while not _take_turn(services, turn, lease):
            time.sleep(POLL_SECONDS)
        for file in _lacking(services.objects, files):
            path = file.ready()
            services.objects.put(f"models/{file.name}/{sha256(path)}.onnx", path.read_bytes())
            log.info("Stored %s in %s.", file.name, services.objects.name)
        services.objects.delete([turn])


def _lacking(objects: ObjectStore, files: list[ModelFile]) -> list[ModelFile]:
    """Fetch the files that the store has, and return the others."""
    return [file for file in files if not _fetch(objects, file)]


def _fetch(objects: ObjectStore, file: ModelFile) -> bool:
    """A copy is named by its checksum, so it appears with it in one write, and no writer can spoil another's."""
    for stored in [copy for copy in objects.list(f"models/{file.name}/") if copy.key.endswith(".onnx")]:
        with suppress(MissingObject):  # Another machine found it damaged first.
            if file.fill(partial(_blocks, objects, stored), expected=PurePosixPath(stored.key).stem):
                return True
            log.warning("%s in %s is damaged, and will be made again.", stored.key, objects.name)
            objects.delete([stored.key])
    return False


def _blocks(objects: ObjectStore, stored: StoredObject) -> Iterator[bytes]:
    for start in range(0, stored.size, BLOCK_BYTES):
        yield objects.get(stored.key, start, min(start + BLOCK_BYTES, stored.size))


def _take_turn(services: Services, key: str, lease: str) -> bool:
    """The object names its holder's lease, so the turn passes on when a holder ends or dies."""
    with services.catalog.write() as db:
        with suppress(MissingObject):
            holder = services.objects.get(key).decode()
            if db.scalar(select(exists().where(leases.c.token == holder, leases.c.expires_at > Now()))):
                return False
        services.objects.put(key, lease.encode())
        return True
