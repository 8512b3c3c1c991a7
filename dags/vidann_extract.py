"""Finds the shots and features of waiting videos, on vidann's workers.

It runs until no video waits, live uploads first, so **a run may last days during a backfill**. Uploads still get
their suggestions meanwhile.

| What you see | What to do |
|---|---|
| The object store, a source or the catalog cannot be reached | Restore it. No video is set aside for an outage. |
| The broker or a worker does not answer | Start Redis, and `python -m workers work`. |
| A green run set a file aside | `vidann status` lists each with its reason. Replace it, or run `vidann retry ID`. |
| The backlog grows | Add workers. |

`vidann_ingest` starts it again while work waits, so there is no need to clear a failed run.
"""

from airflow.sdk import DAG, task
from vidann_common import TO_EXTRACT, WAITING_WORK, dag_options, open_library, start_waiting_work


@task(outlets=[WAITING_WORK])
def extract_shots_and_features() -> None:
    with open_library() as library:
        # Keyframes that this run queues are left to the next, so that annotation starts without them.
        library.extract(keyframes=library.pending().keyframes)
        start_waiting_work(library)


with DAG("vidann_extract", schedule=[TO_EXTRACT], **dag_options(__doc__)) as dag:
    extract_shots_and_features()
