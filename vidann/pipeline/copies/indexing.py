"""The tasks that keep the index of fingerprints. Each writes a run, and names it only if nobody got there first."""

from collections.abc import Sequence

from vidann.index.prints.runs import Part, entries, merged, to_merge
from vidann.pipeline.copies.reading import fingerprints
from vidann.pipeline.services import Services
from vidann.storage import copies, print_files, prints
from vidann.storage.copies import Stage
from vidann.storage.prints import Run


def index_prints(services: Services, first: int, last: int) -> None:
    while True:
        with services.catalog.read() as db:
            waiting = copies.at_stage(db, Stage.NEW, first, last)
        parts = {serial: entries(serial, codes) for serial, _, codes in fingerprints(services, waiting)}
        run = _write(services, list(parts.values()), (), first, last)
        with services.catalog.write() as db:
            if parts.keys() <= set(copies.at_stage(db, Stage.NEW, first, last)):
                prints.replace(db, [], run)
                copies.advance(db, parts, Stage.INDEXED)
                return
        services.objects.delete(run.keys)


def merge_prints(services: Services) -> None:
    with services.catalog.read() as db:
        runs, gone = {run.name: run for run in prints.runs(db)}, copies.gone(db)
    if names := to_merge({name: run.size for name, run in runs.items()}):
        _rewrite(services, [runs[name] for name in names], gone)


def purge_prints(services: Services) -> None:
    """Rewrite the runs that may hold a removed, replaced or private video."""
    while True:
        with services.catalog.write() as db:
            copies.drop_hidden(db)  # before their pairs go with their rows
            runs, gone = prints.runs(db), copies.gone(db)
        holding = [run for run in runs if any(run.first_serial <= serial <= run.last_serial for serial in gone)]
        if all(_rewrite(services, [run], gone) for run in holding):
            with services.catalog.write() as db:
                copies.delete_gone(db, gone)
            return


def open_runs(services: Services, runs: Sequence[Run]) -> list[Part] | None:
    """None if one is no longer there. The catalog then has other runs, or videos to index again."""
    parts = []
    for run in runs:
        if (stored := print_files.read(services.objects, run)) is None:
            with services.catalog.write() as db:
                prints.forget(db, run)
            services.objects.delete(run.keys)
            return None
        parts += [Part(**arrays) for arrays in stored]
    return parts


def _rewrite(services: Services, old: Sequence[Run], gone: Sequence[int]) -> bool:
    if (parts := open_runs(services, old)) is None:
        return False
    new = _write(services, parts, gone, min(run.first_serial for run in old), max(run.last_serial for run in old))
    parts.clear()  # Windows cannot delete a mapped file.
    with services.catalog.write() as db:
        replaced = prints.replace(db, old, new)
    services.objects.delete([key for run in (old if replaced else [new]) for key in run.keys])
    return replaced


def _write(services: Services, parts: Sequence[Part], without: Sequence[int], first: int, last: int) -> Run:
    return print_files.write(services.objects, (part._asdict() for part in merged(parts, without)), first, last)
