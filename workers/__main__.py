"""`python -m workers SERVICE`. Every service is configured by the `VIDANN_*` variables."""

import logging
import socket
import sys
from typing import Annotated

from pythonjsonlogger.json import JsonFormatter
from typer import Argument, Exit, Option, Typer

from vidann.core.errors import UsageError, VidannError
from vidann.pipeline.tasks import QUEUES

log = logging.getLogger("vidann.workers")
cli = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

NodeName = Annotated[str, Argument(default_factory=socket.gethostname, help="Unique, and the same after a restart.")]


@cli.command()
def setup(create_source_buckets: Annotated[bool, Option(help="Create those of VIDANN_SOURCES too.")] = False) -> None:
    """Create or migrate the catalog, and create the library's bucket."""
    from workers import setup

    setup.prepare(create_source_buckets)


@cli.command()
def wait() -> None:
    """Return once the broker, the catalog and the library's bucket answer."""
    from workers import setup

    setup.wait()


@cli.command()
def models() -> None:
    """Fill VIDANN_MODEL_CACHE from the object store, which is filled from the hub only once."""
    from workers.models import main

    main()


@cli.command()
def work(queues: Annotated[str, Option(help="Separated by commas.")] = ",".join(QUEUES)) -> None:
    """Run tasks, in VIDANN_PROCESSES warm processes."""
    from workers import app

    if unknown := set(queues.split(",")).difference(QUEUES):
        raise UsageError(f"There is no queue {' or '.join(sorted(unknown))}. Choose from {', '.join(QUEUES)}.")
    app.main(queues.split(","))


@cli.command()
def alive() -> None:
    """Exit with 0 if a worker on this host is taking tasks."""
    from workers import app

    raise Exit(0 if app.alive() else 1)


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


@cli.command()
def airflow_setup() -> None:
    """Create and migrate Airflow's database, and its first login from AIRFLOW_ADMIN_USER and _PASSWORD."""
    from workers import airflow_care

    airflow_care.setup()


@cli.command()
def airflow_wait() -> None:
    """Return once Airflow's database is migrated."""
    from workers import airflow_care

    airflow_care.wait()


@cli.command()
def airflow_history(days: int = 7, once: bool = False) -> None:
    """Every six hours, delete Airflow's older runs and this host's task logs of them."""
    from workers import airflow_care

    airflow_care.keep_history(days, once)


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
