"""The triggers that keep `tallies` exact, whichever statement or cascade changes the rows that they count.

This is part of the first migration, and as fixed as it is. Other triggers take a new migration.
"""

from typing import NamedTuple

from sqlalchemy import Connection


class Tally(NamedTuple):
    """In each piece of SQL, `@` stands for the row."""

    kind: str
    name: str = "''"
    where: str = "true"
    amount: str = "1"
    per_video: bool = False
    """Count a video once, however many of its steps match."""


_PACKED = " + ".join(f"@.{part}_end - @.{part}_start" for part in ("rows", "fingerprints", "thumbnails"))
_TALLIES = {
    "videos": (
        Tally("videos"),
        Tally("text_only", where="@.location IS NULL"),
        # PostgreSQL's B-tree refuses a much longer name.
        Tally("category", "@.category", "length(@.category) BETWEEN 1 AND 500"),
    ),
    "features": (Tally("extracted", "@.encoder"), Tally("packed", "@.pack", amount=_PACKED)),
    "annotations": (Tally("annotated"),),
    "work": (
        Tally("backlog", "@.priority || ' ' || @.step", "NOT @.set_aside"),
        Tally("untried", "@.step", "@.reason IS NULL"),
        Tally("waiting", where="NOT @.set_aside", per_video=True),
        Tally("failed", where="@.set_aside AND substr(@.step, 1, 10) <> 'keyframes-'", per_video=True),
    ),
}
_UPDATED = {"videos": "location, category", "features": "pack", "work": "priority, set_aside, reason"}
_SIGNS = {"INSERT": {"new": 1}, "DELETE": {"old": -1}, "UPDATE": {"old": -1, "new": 1}}
_ADD = "INSERT INTO tallies {} ON CONFLICT (kind, name) DO UPDATE SET value = tallies.value + excluded.value;"


def keep_tallies(db: Connection) -> None:
    """Count the rows that are there, and create the triggers."""
    create = _for_sqlite if db.dialect.name == "sqlite" else _for_postgres
    for table, tallies in _TALLIES.items():
        for kind, name, where, amount, per_video in tallies:
            value = "count(DISTINCT @.video)" if per_video else f"sum({amount})"
            rows = f"SELECT '{kind}', {name}, {value} FROM {table} @ WHERE {where} GROUP BY 2"
            db.exec_driver_sql(_ADD.format(rows).replace("@", "r"))
        for event in _SIGNS:
            if event != "UPDATE" or table in _UPDATED:
                create(db, f"tally_{table}_{event.lower()}", table, event)


def _for_sqlite(db: Connection, trigger: str, table: str, event: str) -> None:
    body = []
    for row, sign in _SIGNS[event].items():
        for kind, name, where, amount, per_video in _TALLIES[table]:
            other = (
                f"SELECT 1 FROM {table} r WHERE r.video = @.video AND r.step <> @.step AND {where.replace('@', 'r')}"
            )
            alone = f" AND NOT EXISTS ({other})" if per_video else ""
            change = f"SELECT '{kind}', {name}, {sign} * ({amount}) WHERE {where}{alone}"
            body.append(_ADD.format(change).replace("@", row))
    columns = f" OF {_UPDATED[table]}" if event == "UPDATE" else ""
    db.exec_driver_sql(f"CREATE TRIGGER {trigger} AFTER {event}{columns} ON {table} BEGIN {' '.join(body)} END")


def _for_postgres(db: Connection, trigger: str, table: str, event: str) -> None:
    """Once a statement. One that changes no count, such as a claim, writes and locks nothing."""
    moved = " UNION ALL ".join(f"SELECT {sign} AS sign, * FROM {row}_rows" for row, sign in _SIGNS[event].items())
    changes = []
    for kind, name, where, amount, per_video in _TALLIES[table]:
        if per_video:
            net = f"SELECT video, sum(sign) AS net FROM ({moved}) @ WHERE {where} GROUP BY 1 HAVING sum(sign) <> 0"
            steps = f"SELECT count(*) AS steps FROM {table} @ WHERE @.video = m.video AND {where}"
            changes.append(
                f"SELECT '{kind}', '', (steps > 0)::int - (steps > net)::int FROM ({net}) m, LATERAL ({steps}) s"
            )
        else:
            changes.append(f"SELECT '{kind}', {name}, sign * ({amount}) FROM ({moved}) @ WHERE {where}")
    summed = (
        f"SELECT kind, name, sum(value) FROM ({' UNION ALL '.join(changes)}) c (kind, name, value) "
        "GROUP BY 1, 2 HAVING sum(value) <> 0"
    )
    # A connection keeps its first plan, which for a table that was still small would read all of it for each row.
    db.exec_driver_sql(
        f"CREATE FUNCTION {trigger}() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS "
        f"$$ BEGIN {_ADD.format(summed).replace('@', 'r')} RETURN NULL; END $$"
    )
    seen = " ".join(f"{row} TABLE AS {row}_rows" for row in _SIGNS[event])
    db.exec_driver_sql(
        f"CREATE TRIGGER {trigger} AFTER {event} ON {table} REFERENCING {seen} EXECUTE FUNCTION {trigger}()"
    )
