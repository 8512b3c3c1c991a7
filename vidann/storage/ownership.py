"""An object store belongs to one catalog. Any other would find every object unnamed, and collect it."""

from uuid import uuid4

from sqlalchemy import func, update

from vidann.core.errors import LibraryError
from vidann.storage import journal
from vidann.storage.catalog import Catalog, library_state
from vidann.storage.objects import MissingObject, ObjectStore
from vidann.storage.schema import library

KEY = "journal/owner"


def require(catalog: Catalog, objects: ObjectStore) -> None:
    """The first catalog to ask owns the store."""
    try:
        owner = objects.get(KEY)
    except MissingObject:
        take(catalog, objects)
        return
    if owner != _name(catalog).encode():
        raise LibraryError(
            f"{objects.name} belongs to another catalog than {catalog.name}, so it was left alone. Correct the "
            "settings, or restore that catalog's backup. If it is lost for good, run `vidann restore`."
        )
    journal.require_current(catalog, objects)


def take(catalog: Catalog, objects: ObjectStore) -> None:
    objects.put(KEY, _name(catalog).encode())


def _name(catalog: Catalog) -> str:
    with catalog.read() as db:
        if name := library_state(db).name:
            return str(name)
    with catalog.write() as db:
        named = update(library).values(name=func.coalesce(library.c.name, uuid4().hex))
        return str(db.scalar(named.returning(library.c.name)))
