"""What runs inside a worker process of the embedded runner."""

from typing import Any

from vidann.pipeline.services import Services
from vidann.pipeline.tasks import run_task
from vidann.processes.channel import Message
from vidann.processes.serve import serve
from vidann.seams import open_services
from vidann.settings import Settings


def main() -> None:
    services: Services | None = None

    def answer(task: str, request: dict[str, Any]) -> Message:
        nonlocal services
        services = services or open_services(Settings(**request["settings"]))
        return Message({"result": run_task(services, task, request["arguments"])})

    serve(answer)
