"""Learns a snapshot from the whole library, loads it onto the shard nodes, and publishes it.

The snapshot includes the concepts' detectors.
It runs at 02:00 UTC, and sooner when one is due, as when there is no snapshot, the rules for tags have changed or the
library has doubled. Trigger it by hand to rebuild now. **While it fails, the live snapshot goes on serving**, so it can
wait until morning if there is one.

| What you see | What to do |
|---|---|
| The shard nodes did not load the snapshot | Check that they run, with memory for two snapshots at once. |
| The broker or a worker does not answer | Start Redis, and a worker for the `build` queue. |
| The object store or the catalog cannot be reached | Restore it. |
| Not published, since it scores worse | Look for wrong tags. `vidann snapshots publish` overrides it. |
| Not published, since features are damaged | Nothing. They are extracted again, and a rebuild follows. |
| A green run has nothing to learn from | Add tagged videos. |
| A green run says that a rollback holds publishing | `vidann snapshots publish` ends the hold. |
| Suggestions got worse | Run `vidann snapshots rollback`. |

It tries eight times, over ten minutes or more. After that, trigger it by hand or wait for the next night.
"""

from airflow.sdk import DAG, AssetOrTimeSchedule, CronTriggerTimetable, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException
from vidann_common import TO_ANNOTATE, TO_LEARN, WAITING_WORK, dag_options, log_failure, open_library


@task(outlets=[WAITING_WORK])
def build_and_publish_snapshot() -> None:
    context = get_current_context()
    # Events that arrived during the last rebuild start one more run, which then has nothing to do.
    nudged = context["dag_run"].run_type == "asset_triggered"
    with open_library() as library:
        rebuilt = library.rebuild(only_if_due=nudged)
        if rebuilt.refused:
            log_failure(rebuilt.message)
            raise AirflowFailException(rebuilt.message)  # Another try would build the same.
        if rebuilt.published:
            context["outlet_events"][WAITING_WORK].add(TO_ANNOTATE)


schedule = AssetOrTimeSchedule(timetable=CronTriggerTimetable("0 2 * * *", timezone="UTC"), assets=TO_LEARN)
with DAG("vidann_rebuild", schedule=schedule, **dag_options(__doc__, retries=True)) as dag:
    build_and_publish_snapshot()
