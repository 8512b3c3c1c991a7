"""Taking the rows that a site has written to the `uploads` table."""

import json
import logging
import time
from collections.abc import Sequence
from contextlib import suppress

from vidann.core.errors import InputError, Outage, Unavailable
from vidann.core.uploads import Upload
from vidann.pipeline.ingest.intake import Intake
from vidann.pipeline.ingest.object_memory import Outcome
from vidann.pipeline.ingest.report import Ingested
from vidann.pipeline.services import Services
from vidann.sources.manifests import TABLE, MissingFile, TableReader
from vidann.sources.rows import Row
from vidann.storage import uploads
from vidann.storage.catalog import PAGE, Record
from vidann.storage.uploads import Verdict

TURN_SECONDS = 20
"""A long table is taken over several calls, so that the later steps can start on what has come."""
RETRIES = 200
"""How many waiting rows one call tries again, the least recently tried first. Each costs a request."""

log = logging.getLogger("vidann")


def take_upload_rows(services: Services, report: Ingested) -> None:
    with services.catalog.read() as db:
        if not uploads.any_untaken(db):
            return
    intakes = {backfill: Intake(services, report, backfill=backfill) for backfill in (False, True)}

    def take_page(limit: int, again: bool) -> int:
        now = services.catalog.now()
        with services.catalog.claim() as db:
            rows = uploads.begin(db, now, limit, again=again)
        verdicts: dict[str, Verdict] = {}
        for backfill, intake in intakes.items():
            verdicts |= _take(services, intake, [row for row in rows if row.backfill == backfill])
        with services.catalog.claim() as db:
            uploads.finish(db, now, rows, verdicts)
        for row in rows:
            if (problem := verdicts[row.id].problem) and problem != row.problem:
                log.warning("%s: %s", _origin(row), problem)
        return len(rows)

    take_page(RETRIES, again=True)
    deadline = time.monotonic() + TURN_SECONDS
    while take_page(PAGE, again=False) == PAGE and time.monotonic() < deadline:
        pass


def _take(services: Services, intake: Intake, rows: Sequence[Record]) -> dict[str, Verdict]:
    report = intake.report.reading
    reader = TableReader(report, services.files)
    verdicts, read = {}, []
    for row in rows:
        try:
            if upload := reader.upload(Row(0, _record(row)), _origin(row)):
                read.append(upload)
            verdicts[_origin(row)] = Verdict(False, "its file could not be read. Check its permissions.")
        except Outage:
            intake.take(TABLE, iter(()))  # What has been marked private so far is hidden all the same.
            raise
        except (InputError, Unavailable) as error:
            verdicts[_origin(row)] = Verdict(not isinstance(error, MissingFile | Unavailable), str(error))
            report.problem(f"{_origin(row)}: {error}")

    def witness(upload: Upload, outcome: Outcome) -> None:
        removed = outcome.removed and f"the video {outcome.removed!r} was removed. `vidann retry` lets it in again."
        verdicts[upload.origin] = Verdict(True, outcome.refusal or removed or None)

    intake.take(TABLE, iter(read), witness=witness)
    return {row.id: verdicts[_origin(row)] for row in rows}


def _origin(row: Record) -> str:
    return f"{TABLE}, id {row.id!r}"


def _record(row: Record) -> dict[str, object]:
    record = {name: value for name in uploads.FIELDS if (value := getattr(row, name)) is not None}
    with suppress(KeyError, ValueError, RecursionError):
        record["tags"] = json.loads(record["tags"])
    return record
