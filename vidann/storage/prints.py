"""The runs of the fingerprint index. The index is derived, so a run that is lost is made again."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, insert, select, update

from vidann.storage.copies import Stage
from vidann.storage.schema.copies import print_runs, printed

FORMAT = 1


@dataclass(frozen=True, slots=True)
class Run:
    name: str
    parts: int
    size: int
    first_serial: int
    last_serial: int

    @property
    def keys(self) -> list[str]:
        return [part_key(self.name, part) for part in range(self.parts)]


def runs(db: Connection) -> list[Run]:
    return [Run(*row) for row in db.execute(select(print_runs).order_by(print_runs.c.name))]


def replace(db: Connection, old: Sequence[Run], new: Run) -> bool:
    """False if somebody else has replaced one of them."""
    if not set(old) <= set(runs(db)):
        return False
    db.execute(delete(print_runs).where(print_runs.c.name.in_([run.name for run in old])))
    if new.size:
        db.execute(insert(print_runs).values(asdict(new)))
    return True


def forget(db: Connection, run: Run) -> None:
    """Unless it was merged meanwhile, it is lost, and the videos that it may have held are indexed again."""
    if db.execute(delete(print_runs).where(print_runs.c.name == run.name)).rowcount:
        held = printed.c.serial.between(run.first_serial, run.last_serial)
        db.execute(update(printed).where(held).values(stage=int(Stage.NEW)))


def part_key(name: str, part: int) -> str:
    return f"prints/{name}/{part}.v{FORMAT}.safetensors"
