"""The steps on PostgreSQL, MinIO, Celery and four shard nodes: python -m benchmarks.cluster_scale DATA --videos N N

For each size it counts the requests and bytes of the object store and of Redis, and says what each node holds.
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
import jwt
import psutil
from redis import Redis
from sqlalchemy import select

from benchmarks import scale
from stack.servers import wait_until
from stack.services import scratch_cluster
from vidann import Library
from vidann.storage.schema import nodes

NODES = "abcd"


def traffic(settings: dict[str, Any]) -> Counter[str]:
    claims = {"iss": "prometheus", "sub": settings["s3_access_key"], "exp": time.time() + 60}
    headers = {"Authorization": f"Bearer {jwt.encode(claims, settings['s3_secret_key'], 'HS512')}"}
    page = httpx.get(f"{settings['s3_endpoint']}/minio/metrics/v3/api/requests", headers=headers, trust_env=False)

    def total(name: str) -> float:
        return sum(
            map(float, re.findall(rf"^minio_api_requests_{name}\b\S* (\S+)$", page.raise_for_status().text, re.M))
        )

    with Redis.from_url(settings["broker_url"]) as redis:
        counted = redis.info("stats")
    return Counter(
        s3_requests=total("total"),
        s3_mb=(total("traffic_sent_bytes") + total("traffic_received_bytes")) / 1e6,
        redis_mb=(counted["total_net_input_bytes"] + counted["total_net_output_bytes"]) / 1e6,
    )


@contextmanager
def counted(step: str, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    before, figures = traffic(settings), dict[str, Any]()
    yield figures
    scale.say(step, **figures, **{name: round(value, 1) for name, value in (traffic(settings) - before).items()})


def run(data: Path, count: int, sample: int) -> None:
    with scratch_cluster() as cluster:
        settings = cluster.settings | {"encoder": "jec", "shards": len(NODES)}
        held = {name: cluster.services.start("node", name, home=cluster.folder / name, processes=1) for name in NODES}
        cluster.services.start("work", shards=len(NODES))
        with Library(**settings) as library:

            def reports() -> list[Any]:
                with library.services.catalog.read() as db:
                    return list(db.execute(select(nodes).order_by(nodes.c.name)))

            wait_until(lambda: len(reports()) == len(NODES), "The nodes did not start.")
            with counted("store", settings) as figures:
                figures |= scale.store(library, data, count)
            with counted("rebuild", settings) as figures:
                figures |= scale.rebuild(library)
            with counted("annotate", settings) as figures:
                figures |= scale.annotate(settings, sample)
            for node in reports():
                cached = sum(path.stat().st_size for path in (cluster.folder / node.name).rglob("*") if path.is_file())
                resident = psutil.Process(held[node.name].pid).memory_info().rss
                sizes = {"cache_mb": round(cached / 1e6), "resident_mb": round(resident / 1e6)}
                scale.say("node", name=node.name, shards=list(node.shards.values()), **sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--videos", type=int, nargs="+", default=[12_000, 120_000])
    parser.add_argument("--sample", type=int, default=2000, help="How many videos are annotated.")
    given = parser.parse_args()
    for count in given.videos:
        scale.say("size", videos=count)
        run(given.data, count, given.sample)


if __name__ == "__main__":
    main()
