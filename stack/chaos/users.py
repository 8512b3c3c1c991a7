"""A cluster's users, each on a thread. Like real ones, they repeat a request until it is acknowledged."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event

import httpx
from botocore.exceptions import BotoCoreError, ClientError

from stack.chaos.checks import Follower
from stack.chaos.workload import Decision, Upload
from stack.cluster import UPLOADS_BUCKET, Cluster
from stack.host import StackError
from vidann.core.errors import Unavailable

REFUSALS = (httpx.HTTPError, BotoCoreError, ClientError, Unavailable)
RETRY_SECONDS = 0.5
REBUILD_REST_SECONDS = 10
DAGS_BY_HAND = ["vidann_rebuild", "vidann_maintenance"]


class Users:
    def __init__(self, cluster: Cluster) -> None:
        self.follower = Follower()
        self.done = Counter[str]()
        self.faults: list[str] = []
        self._cluster = cluster
        self._bucket = cluster.minio.client()
        self._api = httpx.Client(
            base_url=f"{cluster.api.url}/api/v1",
            headers={"Authorization": f"Bearer {cluster.api.password}"},
            timeout=60,
            trust_env=False,
        )
        self._uploader, self._reviewer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._unacknowledged: list[object] = []
        self._leaving = Event()

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """On leaving, waits until every upload and decision has been acknowledged."""
        with self._cluster.library() as reader, self._cluster.library() as builder, ThreadPoolExecutor() as threads:

            def rebuild() -> None:
                self.done["rebuilds published by `Library.rebuild`"] += builder.rebuild().published

            jobs = [
                threads.submit(self._repeat, partial(self.follower.follow, reader), RETRY_SECONDS),
                threads.submit(self._repeat, rebuild, REBUILD_REST_SECONDS),
                threads.submit(self._repeat, self._trigger_dags, 2 * REBUILD_REST_SECONDS),
            ]
            try:
                yield
                with suppress(StackError):
                    self._cluster.wait(lambda: not self._unacknowledged, "the users")
                self.faults += [f"{request} was never acknowledged." for request in self._unacknowledged[:1]]
            finally:
                self._leaving.set()
        for job in jobs:
            job.result()

    def send(self, uploads: list[Upload], decisions: list[Decision]) -> None:
        self._unacknowledged += [*(upload.id for upload in uploads), *decisions]
        for upload in uploads:
            self._uploader.submit(self._insist, upload.id, partial(self._upload, upload))
        for decision in decisions:
            self._reviewer.submit(self._insist, decision, partial(self._decide, decision))

    def _upload(self, upload: Upload) -> str:
        if upload.path.stem[-1] in "012":  # Three in ten.
            for path in upload.files:
                self._bucket.put_object(Bucket=UPLOADS_BUCKET, Key=path.name, Body=path.read_bytes())
            return "uploads to the bucket"
        details = {"id": upload.id, **upload.details}
        self._check(self._api.put("video/file", params=details, content=upload.path.read_bytes()))
        return "uploads to the API"

    def _decide(self, decision: Decision) -> str:
        """It is refused until an upload to the bucket has been ingested."""
        self._check(self._api.post("decisions", json={"decisions": [decision._asdict()]}))
        return "decisions"

    def _check(self, answer: httpx.Response) -> None:
        if answer.status_code == httpx.codes.INTERNAL_SERVER_ERROR:
            self.faults.append(f"{answer.request.method} {answer.request.url} answered 500. See api.log.")
        answer.raise_for_status()

    def _trigger_dags(self) -> None:
        for dag in DAGS_BY_HAND:
            if not self._cluster.airflow.runs(dag, "queued", "running"):
                self._cluster.airflow.trigger(dag)

    def _insist(self, request: object, attempt: Callable[[], str]) -> None:
        while not self._leaving.is_set():
            try:
                self.done[attempt()] += 1
                self._unacknowledged.remove(request)
                return
            except REFUSALS:
                self.done["requests that had to be repeated"] += 1
                self._leaving.wait(RETRY_SECONDS)

    def _repeat(self, job: Callable[[], None], rest: float) -> None:
        while not self._leaving.wait(rest):
            with suppress(*REFUSALS):
                job()
