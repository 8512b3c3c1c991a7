"""Writes suggested tags to the catalog: new and edited videos first, then the stalest.

A run redoes at most `VIDANN_REFRESH_BUDGET` stale videos, so several runs may follow a rebuild. **While it fails,
stored suggestions stay readable**, and new videos wait.

| What you see | What to do |
|---|---|
| A shard has no node | Start a node: `python -m workers node NAME`. A partial answer is never stored. |
| The broker or a worker does not answer | Start Redis, and `python -m workers work`. |
| The object store or the catalog cannot be reached | Restore it. |
| The snapshot is damaged | Run `vidann snapshots rollback`, or trigger `vidann_rebuild`. |

`vidann_ingest` starts it again while work waits, so there is no need to clear a failed run.
"""

from airflow.sdk import DAG, task
from vidann_common import TO_ANNOTATE, dag_options, open_library


@task
def write_suggested_tags() -> None:
    with open_library() as library:
        library.annotate(refresh=library.settings.refresh_budget)


with DAG("vidann_annotate", schedule=[TO_ANNOTATE], **dag_options(__doc__)) as dag:
    write_suggested_tags()
