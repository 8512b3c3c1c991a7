"""SIGKILL for the services of the real stack, each at a moment when a step has work in hand."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from threading import Timer
from typing import Any

import psutil
from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from stack.chaos import checks
from stack.chaos.users import Users
from stack.chaos.workload import Workload
from stack.cluster import Cluster
from stack.host import StackError
from stack.servers import alive, wait_until
from vidann import Library
from vidann.core.errors import Unavailable

SETTINGS: dict[str, Any] = {"encoder": "jec", "processes": 2, "shards": 2, "lease_seconds": 8, "sidecar_seconds": 2}
VICTIMS = [
    *["worker", "worker", "live-worker", "node-a", "node-b", "api", "listener"],
    *["postgres", "redis", "minio", "airflow-scheduler", "airflow-worker", "airflow-api-server"],
]
"""They are drawn like cards, so that each gets its share."""
WAYS = ["every process", "every process, and it stays down", "its main process", "one of its children"]
PAUSE_SECONDS = (2, 6)
DOWN_SECONDS = (1, 6)
AIM_SECONDS = 4
"""How long a kill waits for its step to have work in hand."""
RECOVERY_SECONDS = 900
STEPS = ["extraction", "annotation", "a rebuild"]
ANY_STEP, DAG_TASK = "any of the three steps", "a task of a DAG"
IN_HAND = text("""
    SELECT CASE step WHEN 'annotate' THEN 'annotation' ELSE 'extraction' END
    FROM work JOIN leases ON token = lease WHERE expires_at > extract(epoch FROM now())
    UNION SELECT 'a rebuild' FROM snapshots JOIN leases ON token = lease
    WHERE state = 'building' AND expires_at > extract(epoch FROM now())
""")


class Killer:
    def __init__(self, cluster: Cluster, library: Library, random: Random) -> None:
        self._cluster, self._library, self._random = cluster, library, random
        self._deck: list[str] = []
        self.services, self.ways, self.in_hand = Counter[str](), Counter[str](), Counter[str]()
        self.bereaved: list[psutil.Process] = []
        """Every process of a service that was hit."""

    def strike(self) -> None:
        random, supervisor = self._random, self._cluster.supervisor
        self._deck = self._deck or random.sample(VICTIMS, len(VICTIMS))
        name, way, step = self._deck.pop(), random.choice(WAYS), random.choice(STEPS)
        step = DAG_TASK if name.startswith("airflow") else step
        child, down = random.random(), random.uniform(*DOWN_SECONDS)
        self._cluster.wait(lambda: supervisor.running(name), name)
        busy = self._await(step)
        try:
            main = psutil.Process(supervisor.running(name) or -1)
            children = main.children(recursive=True)
        except (psutil.NoSuchProcess, ValueError):  # It has died meanwhile, of another's death.
            self.strike()
            return
        if way == "every process, and it stays down":
            main.suspend()  # So that it never acts on the supervisor's polite signal.
            supervisor.control.stopProcess(name, False)
            Timer(down, supervisor.start, [name]).start()
        if way == "one of its children" and children:
            doomed = [children[int(child * len(children))]]
        else:
            way = way if children or "down" in way else "every process"
            doomed = [main] if way == "its main process" else [main, *children]
        for process in doomed:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.bereaved += children
        self.services[name] += 1
        self.ways[way] += 1
        self.in_hand.update(busy + [ANY_STEP] * (not set(busy).isdisjoint(STEPS)))
        said = f"{self.services.total():3} {time.strftime('%X')} {name}: {way}"
        print(f"{said}, during {' and '.join(busy) or 'a lull'}", flush=True)

    def _await(self, step: str) -> list[str]:
        deadline = time.monotonic() + AIM_SECONDS
        while True:
            busy: list[str] = []
            with suppress(Unavailable, DBAPIError), self._library.services.catalog.read() as db:
                busy = sorted(db.scalars(IN_HAND))
                running = "SELECT 1 FROM task_instance WHERE state = 'running' LIMIT 1"
                busy += [DAG_TASK for _ in self._cluster.postgres.query("airflow", running)]
            if step in busy or time.monotonic() > deadline:
                return busy
            time.sleep(0.1)


def run(folder: Path, workload: Workload, random: Random) -> tuple[dict[str, Counter[str]], list[str]]:
    cluster = Cluster(folder, **SETTINGS)
    with cluster.running(print), cluster.library() as library:
        killer, users = Killer(cluster, library, random), Users(cluster)
        with users.at_work():
            for uploads, decisions in workload.rounds:
                time.sleep(random.uniform(*PAUSE_SECONDS))
                users.send(uploads, decisions)
                killer.strike()
            ended = time.monotonic()
        faults = users.faults + _come_to_rest(cluster, workload)
        users.done["seconds from the last kill to rest"] = round(time.monotonic() - ended)
        faults += checks.losses(library, workload, users.follower)
        faults = faults or _rebuild_once_more(cluster, library, workload, users.follower)
        users.done["changes followed"] = len(users.follower.seen)
        dag_runs = Counter(dict(cluster.postgres.query("airflow", "SELECT state, count(*) FROM dag_run GROUP BY 1")))
        faults += leaks(cluster)
    faults += _orphans(killer.bereaved)
    if killer.in_hand[ANY_STEP] < killer.services.total() / 3:
        faults.append("Too few kills met any work, so the run shows little.")
    kills = {"Kills by service": killer.services, "Kills by way": killer.ways, "In hand at a kill": killer.in_hand}
    return kills | {"Users": users.done, "DAG runs": dag_runs}, faults


def _rebuild_once_more(cluster: Cluster, library: Library, workload: Workload, follower: checks.Follower) -> list[str]:
    print("Rebuilding once more.", flush=True)
    before = library.status().snapshot
    cluster.airflow.trigger("vidann_rebuild")
    faults = _come_to_rest(cluster, workload)
    return faults + checks.after_last_rebuild(library, workload, follower, before, SETTINGS)


def _come_to_rest(cluster: Cluster, workload: Workload) -> list[str]:
    try:
        cluster.settle(sum(not upload.broken for upload in workload.uploads), RECOVERY_SECONDS)
    except StackError as error:
        return [str(error)]
    return []


def leaks(cluster: Cluster) -> Iterator[str]:
    """Airflow's pages show nothing but its database and the tasks' logs."""
    logs = [*cluster.logs.iterdir(), *cluster.airflow.folder.glob("logs/**/*.log")]
    texts = {str(path): path.read_text(errors="replace") for path in logs}
    for (table,) in cluster.postgres.query("airflow", "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        texts[f"Airflow's table {table}"] = str(cluster.postgres.query("airflow", f'SELECT t::text FROM "{table}" t'))
    for part in ["postgres", "redis", "minio", "api", "airflow"]:
        password = getattr(cluster, part).password
        yield from (f"{place} holds the password of {part}." for place, said in texts.items() if password in said)


def _orphans(processes: list[psutil.Process]) -> Iterator[str]:
    with suppress(StackError):
        wait_until(lambda: not any(map(alive, processes)), "", 10)
    for process in filter(alive, set(processes)):
        yield f"A process outlived the cluster: {' '.join(process.cmdline())[:100]}"
        process.kill()
