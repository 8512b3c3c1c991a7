"""Frees expired leases, compacts features, deletes old snapshots and removed videos' bytes, and finds copies.

It runs every hour. **A failure can wait until morning**, unless a removed video's bytes must go by a deadline.

| What you see | What to do |
|---|---|
| The object store or the catalog cannot be reached | Restore it. The next run catches up. |
| The broker or a worker does not answer | Start Redis, and a worker for the `build` queue. |
| Deleting is refused | Let vidann's keys delete under `VIDANN_OBJECT_STORE`. |

### Airflow's own history

`vidann_ingest` adds 2,880 runs a day to Airflow's database, and a task may not touch that database. vidann's Compose
file and chart keep a week of them. With an Airflow of your own, run this daily, and delete task logs as old:

```sh
airflow db clean --yes --skip-archive --clean-before-timestamp "$(date -u -d '7 days ago' +%F)"
```
"""

from airflow.sdk import DAG, task
from vidann_common import dag_options, open_library


@task
def compact_and_collect() -> None:
    with open_library() as library:
        library.collect()


@task
def find_copies() -> None:
    with open_library() as library:
        library.find_copies()


with DAG("vidann_maintenance", schedule="17 * * * *", **dag_options(__doc__, retries=True)) as dag:
    compact_and_collect() >> find_copies()
