"""The tasks that a runner can be given, by name. Each is `function(services, **arguments)` and safe to repeat."""

from pkgutil import resolve_name
from typing import Any

from vidann.pipeline.services import Services

# Named rather than imported, so that a worker loads only the numeric libraries that its tasks use.
TASKS = {
    "extract": "extract:extract_batch",
    "annotate": "annotating:annotate_batch",
    "list_teachers": "teachers:list_teachers",
    "sample": "building:sample",
    "train_root": "building:train_root",
    "bin": "building:bin_vectors",
    "build_shard": "building:build_shard",
    "fit": "building:fit",
}


def run_task(services: Services, task: str, arguments: dict[str, Any]) -> Any:
    return resolve_name(f"vidann.pipeline.{TASKS[task]}")(services, **arguments)
