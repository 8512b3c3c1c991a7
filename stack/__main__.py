"""`python -m stack up` and `python -m stack stop`, which `make cluster` and `make cluster-stop` run."""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from typer import Typer

from stack.airflow import ADMIN
from stack.cluster import UPLOADS_BUCKET, Cluster
from stack.host import HOST, StackError
from stack.servers import USER
from stack.services import chosen_settings
from vidann.core.errors import VidannError

FOLDER = Path(".cluster")

cli = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def say(text: str) -> None:
    print(text, flush=True)


@cli.command()
def up(folder: Path = FOLDER) -> None:
    """Run the cluster until Ctrl-C."""
    for ending in [signal.SIGTERM, signal.SIGHUP]:
        signal.signal(ending, signal.default_int_handler)
    cluster = Cluster(folder.absolute(), **chosen_settings())
    with suppress(KeyboardInterrupt), cluster.running(say) as supervisor:
        _upload_demo_once(cluster)
        say(f"""
Review      {cluster.api.url}  {cluster.api.password}
Airflow     {cluster.airflow.url}  {ADMIN} / {cluster.airflow.password}
Uploads     s3://{UPLOADS_BUCKET} at http://{HOST}:{cluster.minio.port}  {USER} / {cluster.minio.password}
PostgreSQL  {cluster.postgres.url("vidann")}
Metrics     http://{HOST}:{cluster.metrics_port}/metrics
Logs        {folder / "logs"}

In another shell:  . {folder / "env"}; vidann status; vidann show upload-1.mp4
Ctrl-C or `make cluster-stop` stops it, and keeps its data.""")
        supervisor.wait()


@cli.command()
def stop(folder: Path = FOLDER) -> None:
    """Stop the cluster, and keep its data."""
    say("Stopped." if folder.exists() and Cluster(folder.absolute()).stop() else "The cluster is not running.")


def _upload_demo_once(cluster: Cluster) -> None:
    from vidann.demo.clips import make_clips

    uploaded = cluster.folder / "demo-uploaded"
    if not uploaded.exists():
        say("Uploading the synthetic demo clips. Their suggestions follow in a minute or two.")
        with TemporaryDirectory() as scratch:
            clips = make_clips(Path(scratch))
            cluster.upload(*sorted(clips.tagged.iterdir()), *clips.new.iterdir())
        uploaded.touch()


if __name__ == "__main__":
    try:
        cli(prog_name="python -m stack")
    except (StackError, VidannError) as error:
        sys.exit(str(error))
