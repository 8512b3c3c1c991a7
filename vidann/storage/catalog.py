"""Transactions on the catalog. Writers take turns, so what one reads stays true until it commits."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Double, Engine, Row, create_engine, event, inspect, select, text, update
from sqlalchemy.exc import DBAPIError, IntegrityError, ProgrammingError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from vidann import __version__
from vidann.core.errors import LibraryError, Unavailable
from vidann.storage.schema import REVISION, library

T = TypeVar("T")
Record = Row[*tuple[Any, ...]]

PAGE = 500
"""Rows handled at a time: few enough for an IN list, and for a writer to hold its turn only briefly."""
WRITER_PATIENCE_SECONDS = 120

to_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"))


class Now(FunctionElement[float]):
    """The database's clock, the only one that all workers share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


class Catalog:
    def __init__(self, engine: Engine, name: str, locks: Path | None = None) -> None:
        self.name = name
        self.locks = locks
        """A folder that every user of the catalog shares, if there is one: file locks in it show who is alive."""
        self._engine = engine

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._connection() as db:
            db.exec_driver_sql("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with self._connection() as db:
            db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def now(self) -> float:
        with self.read() as db:
            return db.execute(select(Now())).scalar_one()

    def upgrade(self) -> None:
        """Create the tables or bring them up to date, and refuse a library that this version cannot read."""
        with self.read() as db:
            if inspect(db).has_table("alembic_version"):
                if db.scalar(text("SELECT version_num FROM alembic_version")) == REVISION:
                    return
                needed = library_state(db).oldest_reader
                if _release(needed) > _release(__version__):
                    raise LibraryError(
                        f"{self.name} needs vidann {needed} or later, and this is {__version__}. Upgrade vidann."
                    )
        from vidann.storage.migrations import migrate

        with self.write() as db:
            migrate(db)

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds the text of removed videos."""
        with self._connection() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                yield db
        except (IntegrityError, ProgrammingError):
            raise
        except DBAPIError as error:
            raise Unavailable(
                f"The catalog {self.name} failed: {str(error.orig).strip()}. Run `vidann doctor`, then try again."
            ) from error


def sqlite_catalog(path: Path) -> Catalog:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": WRITER_PATIENCE_SECONDS, "isolation_level": None},
        json_serializer=to_json,
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        # secure_delete overwrites a removed video's text instead of leaving it in a free page.
        for pragma in ("journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return Catalog(engine, str(path), locks=path.parent / "locks")


def library_state(db: Connection) -> Record:
    return db.execute(select(library)).one()


def advance(db: Connection, count: int = 1) -> int:
    """Take the next `count` change numbers and return the last. Writers take turns, so numbers follow commits."""
    statement = update(library).values(counter=library.c.counter + count).returning(library.c.counter)
    return int(db.execute(statement).scalar_one())


def pages(items: Iterable[T], size: int = PAGE) -> Iterator[list[T]]:
    remaining = iter(items)
    while page := list(islice(remaining, size)):
        yield page


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:3])
