"""What the five DAGs share. Airflow parses them often, so vidann is imported only inside a task."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from textwrap import wrap
from typing import TYPE_CHECKING, Any

from airflow.sdk import Asset, AssetAlias, get_current_context
from airflow.sdk.exceptions import AirflowException

if TYPE_CHECKING:
    from vidann import Library

log = logging.getLogger("vidann.dags")

LOG_COLUMNS = 85
RETRIES = {
    "retries": 7,
    "retry_delay": timedelta(seconds=20),
    "retry_exponential_backoff": 2.0,
    "max_retry_delay": timedelta(minutes=2),
}
"""They come soon, because a run that waits for a retry holds up its DAG's next run."""

TO_EXTRACT = Asset("vidann_videos_to_extract")
TO_ANNOTATE = Asset("vidann_videos_to_annotate")
TO_LEARN = Asset("vidann_videos_to_learn_from")
WAITING_WORK = AssetAlias("vidann_waiting_work")
"""A task whose outlet is an alias chooses which assets get an event, so an idle run starts nothing."""

FIRST_STEPS = """
### Any failure

1. Open the red task's log. The lines from `FAILED` on give the cause and the next step.
2. Run `vidann doctor` with the workers' settings. It checks each service.

Waiting work is kept in the catalog, so a failed run loses nothing, and every task is safe to run again.
"""


def dag_options(runbook: str | None, *, retries: bool = False, runs: int = 1) -> dict[str, Any]:
    """The runbook's first line is also the DAG's description. Retries suit a DAG that will not run again soon."""
    assert runbook
    return {
        "description": runbook.splitlines()[0],
        "doc_md": runbook + FIRST_STEPS,
        "tags": ["vidann"],
        "default_args": {"owner": "vidann", **(RETRIES if retries else {})},
        "max_active_runs": runs,
        "catchup": False,
    }


@contextmanager
def open_library() -> Iterator["Library"]:
    """A failure that vidann can explain is logged as that explanation, with no chain of tracebacks to dig through."""
    from vidann import Library
    from vidann.core.errors import VidannError

    try:
        with Library() as library:
            yield library
    except VidannError as error:
        log_failure(str(error))
        raise AirflowException(str(error)) from None


def log_failure(message: str) -> None:
    # Airflow does not wrap a log by default, and the next step is at the message's end.
    for line in wrap(f"FAILED: {message}", LOG_COLUMNS, break_long_words=False, break_on_hyphens=False):
        log.error("%s", line)
    log.error("No work is lost. The runbook is under Dag Docs, the book icon on the DAG's page.")


def start_waiting_work(library: "Library") -> None:
    """Start each DAG that has work. The task needs `WAITING_WORK` as an outlet."""
    pending = library.pending()
    steps = [
        ("vidann_extract", TO_EXTRACT, pending.extract),
        ("vidann_rebuild", TO_LEARN, pending.first_rebuild),
        ("vidann_annotate", TO_ANNOTATE, pending.annotate),
    ]
    waiting = {name: asset for name, asset, due in steps if due}
    for asset in waiting.values():
        get_current_context()["outlet_events"][WAITING_WORK].add(asset)
    log.info("Work is waiting for: %s.", ", ".join(waiting) or "nothing")
