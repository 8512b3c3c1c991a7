"""Transactions on the catalog. Writers take turns, so what one reads stays true until it commits."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from sqlalchemy import (
    URL,
    Connection,
    Double,
    Engine,
    Row,
    create_engine,
    event,
    inspect,
    make_url,
    select,
    text,
    update,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from vidann import __version__
from vidann.core.errors import LibraryError, Unavailable, UsageError, VidannError, disk_errors
from vidann.storage.schema import REVISION, VERSION_TABLE, library

T = TypeVar("T")
Record = Row[*tuple[Any, ...]]

PAGE = 500
"""Rows handled at a time: few enough for an IN list, and for a writer to hold its turn only briefly."""
WRITER_PATIENCE_SECONDS = 120
_WRITERS_TURN = int.from_bytes(b"vidann")
_SILENT_SERVER = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3, "tcp_user_timeout": 60_000}
"""A server that vanishes, as in a failover, is given up after a minute. The system's defaults take over ten."""

to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


class Now(FunctionElement[float]):
    """The database's clock, the only one that all workers share."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgres_now(*_: Any, **__: Any) -> str:
    return "CAST(extract(epoch FROM statement_timestamp()) AS double precision)"


@dataclass(frozen=True, slots=True)
class _Dialect:
    """The statements that start each kind of transaction, those that scrub and verify, and what to do on a failure."""

    read: str
    write: str
    claim: str
    advice: str
    scrub: str | None = None
    verify: str | None = None


class Catalog:
    def __init__(self, engine: Engine, name: str, dialect: _Dialect, locks: Path | None = None) -> None:
        self.name = name
        self.locks = locks
        """A folder that every user of the catalog shares, if there is one: file locks in it show who is alive."""
        self._engine = engine
        self._dialect = dialect

    def read(self) -> AbstractContextManager[Connection]:
        return self._transaction(self._dialect.read)

    def write(self) -> AbstractContextManager[Connection]:
        return self._transaction(self._dialect.write)

    def claim(self) -> AbstractContextManager[Connection]:
        """For claims and heartbeats, which lock only their own rows, and so need not wait for the writers' turn."""
        return self._transaction(self._dialect.claim)

    def now(self) -> float:
        with self.read() as db:
            return db.execute(select(Now())).scalar_one()

    def upgrade(self) -> None:
        """Create the tables or bring them up to date, and refuse a library that this version cannot read."""
        with self.read() as db:
            if inspect(db).has_table(VERSION_TABLE):
                needed = db.execute(select(library.c.oldest_reader)).scalar_one()
                if _release(needed) > _release(__version__):
                    raise LibraryError(
                        f"{self.name} needs vidann {needed} or later, and this is {__version__}. Upgrade vidann."
                    )
                # A later migration that left `oldest_reader` alone can be read as it is.
                if db.scalar(text(f"SELECT version_num FROM {VERSION_TABLE}")) >= REVISION:
                    return
        from vidann.storage.migrations import migrate

        with self.write() as db:
            migrate(db)

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which still holds the text of removed videos."""
        if self._dialect.scrub:
            with self._transaction(self._dialect.scrub):
                pass

    def verify(self) -> None:
        """Read every page of an SQLite file. Most commands would meet a damaged one only by chance."""
        if self._dialect.verify:
            with self.read() as db:
                if (found := db.scalar(text(self._dialect.verify))) != "ok":
                    raise self._damage(str(found).splitlines()[-1])

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, start: str) -> Iterator[Connection]:
        try:
            with self._engine.connect() as db:
                db.exec_driver_sql(start).close()
                yield db
                db.commit()
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise self._failure(error) from None

    def _failure(self, error: DBAPIError) -> VidannError:
        cause = " ".join(str(error.orig).split()).rstrip(".?")
        if getattr(error.orig, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return self._damage(cause)
        return Unavailable(f"The catalog {self.name} failed: {cause}. {self._dialect.advice}, then try again.")

    def _damage(self, cause: str) -> LibraryError:
        return LibraryError(
            f"The catalog {self.name} is damaged: {cause}. Move it away, with any -wal and -shm file beside it. "
            "Put its backup in its place, or else an empty file, and run `vidann restore`."
        )


def sqlite_catalog(path: Path) -> Catalog:
    locks = path.parent / "locks"
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": WRITER_PATIENCE_SECONDS, "isolation_level": None},
        json_serializer=to_json,
        max_overflow=-1,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        if connection.execute("PRAGMA journal_mode").fetchall() != [("wal",)]:
            # The switch turns a read into a write, which SQLite refuses at once if another is doing the same.
            with disk_errors(locks), FileLock(locks / "new"):
                connection.execute("PRAGMA journal_mode=WAL")
        # secure_delete overwrites a removed video's text instead of leaving it in a free page.
        # A log of 32 MB spares a large ingest a checkpoint, with its flushes, at every other page.
        # Some builds do not flush each commit by default, and a pack is deleted as soon as a commit has freed it.
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "wal_autocheckpoint=8000"):
            connection.execute(f"PRAGMA {pragma}")

    dialect = _Dialect(
        read="BEGIN",
        write="BEGIN IMMEDIATE",
        claim="BEGIN IMMEDIATE",
        advice="Check that its disk has space and that its folder can be written",
        scrub="PRAGMA wal_checkpoint(TRUNCATE)",
        verify="PRAGMA quick_check(1)",
    )
    return Catalog(engine, str(path), dialect, locks)


def postgres_catalog(address: str, lease_seconds: float) -> Catalog:
    try:
        url = make_url(address)
        if not url.drivername.startswith("postgres"):
            raise ValueError
    except (ArgumentError, ValueError):
        raise UsageError("VIDANN_DATABASE_URL: write it as postgresql://USER:PASSWORD@HOST/DATABASE.") from None
    engine = create_engine(
        url.set(drivername="postgresql+psycopg2"),
        connect_args={"connect_timeout": 10, "application_name": "vidann", **_SILENT_SERVER},
        json_serializer=to_json,
        pool_size=2,
        max_overflow=-1,
        pool_pre_ping=True,
        hide_parameters=True,
    )
    # The server cuts off a frozen holder of locks, so that it stalls the others no longer than its lease would.
    claim = (
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; "
        f"SET LOCAL idle_in_transaction_session_timeout = {round(lease_seconds * 1000)}; "
        f"SET LOCAL lock_timeout = {round((lease_seconds + WRITER_PATIENCE_SECONDS) * 1000)}"
    )
    read = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
    advice = "Check that its server runs and has space, and the login and database in VIDANN_DATABASE_URL"
    dialect = _Dialect(read, f"{claim}; SELECT pg_advisory_xact_lock({_WRITERS_TURN})", claim, advice)
    return Catalog(engine, f"postgresql://{url.host or ''}:{url.port or 5432}/{url.database}", dialect)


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
    return tuple(int(part) for part in re.findall(r"\d+", version)[:3])
