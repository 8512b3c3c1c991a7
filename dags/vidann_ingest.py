"""Catalogs new and changed uploads, and starts the DAGs that have work.

Every 30 seconds it reads the `uploads` table, and those sources in `VIDANN_SOURCES` that are due.
**While it is paused, nothing new gets suggestions.**

| What you see | What to do |
|---|---|
| A source or the object store cannot be reached | Restore it, or correct `VIDANN_SOURCES` or its keys. |
| The catalog cannot be reached | Restore PostgreSQL, or correct `VIDANN_DATABASE_URL`. |
| A green run warns of a row or a sidecar | Correct that input. The other videos went on. |
| Runs stay queued | No Airflow worker has a free slot. It needs six: one for each DAG, and two for this one. |

The next run catches up, so there is no need to clear a failed one.
"""

from datetime import timedelta

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TriggerRule, task
from vidann_common import WAITING_WORK, dag_options, open_library, start_waiting_work


@task(outlets=[WAITING_WORK])
def catalog_new_uploads() -> None:
    with open_library() as library:
        library.ingest_scheduled()
        start_waiting_work(library)


@task(outlets=[WAITING_WORK], trigger_rule=TriggerRule.ONE_FAILED)
def start_other_work() -> None:
    """A failed task's events are dropped, and one unreachable source must not hold up the others."""
    with open_library() as library:
        start_waiting_work(library)


# While one run lists a large source, the other keeps uploads moving.
with DAG("vidann_ingest", schedule=timedelta(seconds=30), **dag_options(__doc__, runs=2)) as dag:
    # A run takes its state from its last tasks, so the empty one keeps a failed run red.
    catalog_new_uploads() >> [start_other_work(), EmptyOperator(task_id="all_sources_read")]
