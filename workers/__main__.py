"""`python -m workers SERVICE`. Every service is configured by the `VIDANN_*` variables."""

import logging
import socket
import sys
from typing import Annotated

from pythonjsonlogger.json import JsonFormatter
from typer import Argument, Exit, Option, Typer

from vidann import Library
from vidann.core.errors import UsageError, VidannError
from vidann.pipeline.tasks import QUEUES

log = logging.getLogger("vidann.workers")
cli = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

NodeName = Annotated[str, Argument(default_factory=socket.gethostname, help="Unique, and the same after a restart.")]


@cli.command()
def setup() -> None:
    """Create or migrate the catalog, and create the library's bucket."""
    with Library() as library:
        library.services.objects.prepare()
        log.info("%s and %s are ready.", library.services.catalog.name, library.services.objects.name)


@cli.command()
def work(queues: Annotated[str, Option(help="Separated by commas.")] = ",".join(QUEUES)) -> None:
    """Run tasks, in VIDANN_PROCESSES warm processes."""
    from workers import app

    if unknown := set(queues.split(",")).difference(QUEUES):
        raise UsageError(f"There is no queue {' or '.join(sorted(unknown))}. Choose from {', '.join(QUEUES)}.")
    app.main(queues.split(","))


@cli.command()
def node(name: NodeName) -> None:
    """Hold shards in memory, and answer queries."""
    from workers import node

    node.main(name)


@cli.command()
def node_ready(name: NodeName) -> None:
    """Exit with 0 if that node has loaded its shards."""
    from workers import node

    raise Exit(0 if node.ready(name) else 1)


@cli.command()
def listen() -> None:
    """Ingest uploads as the buckets of VIDANN_SOURCES announce them."""
    from workers import listener

    listener.main()


@cli.command()
def metrics(port: int = 9410, host: str = "127.0.0.1") -> None:
    """Serve Prometheus metrics."""
    from workers import metrics

    metrics.main(host, port)


def main() -> None:
    handler = logging.StreamHandler()
    names = {"levelname": "level", "name": "logger"}
    handler.setFormatter(JsonFormatter("%(levelname)s %(name)s %(message)s", rename_fields=names, timestamp="time"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("vidann").setLevel(logging.INFO)
    try:
        cli(prog_name="python -m workers")
    except VidannError as error:
        log.error("%s", error)
        sys.exit(2 if isinstance(error, UsageError) else 1)


if __name__ == "__main__":
    main()
