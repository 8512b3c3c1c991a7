"""The tasks that a runner can be given, by name. Each is `function(services, **arguments)` and safe to repeat."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from vidann.core.errors import disk_errors
from vidann.pipeline.services import Services


class Task(NamedTuple):
    queue: str
    function: str


# Named rather than imported, so that a worker loads only the numeric libraries that its tasks use.
TASKS = {
    "extract": Task("extract", "extract.task:extract_batch"),
    "extract_live": Task("live", "extract.task:extract_batch"),
    "learn_words": Task("extract", "extract.keyframes:learn_words"),
    "annotate": Task("annotate", "annotate.task:annotate_batch"),
    "list_teachers": Task("build", "rebuild.teachers:list_teachers"),
    "sample": Task("build", "rebuild.index_tasks:sample"),
    "train_root": Task("build", "rebuild.index_tasks:train_root"),
    "bin": Task("build", "rebuild.index_tasks:bin_vectors"),
    "build_shard": Task("build", "rebuild.index_tasks:build_shard"),
    "fit": Task("build", "rebuild.fit_task:fit"),
    "detectors": Task("build", "concepts.training:train_detectors"),
    "index_prints": Task("build", "copies.indexing:index_prints"),
    "merge_prints": Task("build", "copies.indexing:merge_prints"),
    "compare_prints": Task("build", "copies.comparing:compare_prints"),
}
QUEUES = tuple(dict.fromkeys(task.queue for task in TASKS.values()))


def run_task(services: Services, task: str, arguments: dict[str, Any]) -> Any:
    with disk_errors():
        return resolve_name(f"vidann.pipeline.{TASKS[task].function}")(services, **arguments)
