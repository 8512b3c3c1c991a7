"""The API's latency on a library, and twenty reviewers deciding while it is rebuilt.

    python -m benchmarks.api HOME [--requests 200] [--reviewers 20]

It starts `vidann serve` on 127.0.0.1, with its background work off. `python -m benchmarks.synthetic` makes a large
library. The reviewers' decisions are undone afterwards, but the rebuild is published, so use a copy of a real library.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np

from vidann import Library
from vidann.storage.status import VideoState

WARM_UP = 5
THINKING_SECONDS = 0.5
"""Between a reviewer's decisions. People are slower."""


@contextmanager
def serve(home: Path) -> Iterator[httpx.Client]:
    command = [sys.executable, "-m", "vidann", "serve", "--no-work", "--port", "0", "--home", str(home)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | {"VIDANN_API_TOKEN": ""}) as run:
        try:
            if not (url := re.search(r"http://[\d.:]+", said := run.stderr.readline())):
                sys.exit(said + run.stderr.read())
            threading.Thread(target=sys.stderr.writelines, args=(run.stderr,), daemon=True).start()
            with httpx.Client(base_url=f"{url[0]}/api/v1", timeout=600) as client:
                yield client
        finally:
            run.terminate()


def sample(library: Library, count: int) -> list[VideoState]:
    ids = [change.id for change in library.changes(limit=library.status().videos) if not change.removed]
    random.Random(0).shuffle(ids)
    usable = (video for video in map(library.show, ids) if video.tags and video.shot_count)
    return [video for _, video in zip(range(count), usable, strict=False)]


def timed(call: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def percentiles(seconds: list[float]) -> dict[str, float]:
    return {f"p{share}_ms": round(1000 * float(np.percentile(seconds, share)), 1) for share in (50, 95, 100)}


def latencies(api: httpx.Client, videos: list[VideoState]) -> None:
    """One request at a time, each about another video."""

    def get(path: str, **query: str) -> httpx.Response:
        return api.get(path, params=query).raise_for_status()

    def words(video: VideoState) -> str:
        return video.title or video.tags[0].tag

    def suggest(video: VideoState) -> None:
        form = {"title": words(video), "description": video.description, "tags": video.uploader_tags[:2]}
        api.post("/suggest", json=form).raise_for_status()

    calls = {
        "the queue": lambda video: get("/queue"),
        "the queue, in a category": lambda video: get("/queue", category=video.category),
        "a tag's videos": lambda video: get("/tag/videos", tag=video.tags[0].tag),
        "a video, its shots and its thumbnail": lambda video: [
            get(path, id=video.id) for path in ("/video", "/video/shots", "/video/thumbnail")
        ],
        "text search": lambda video: get("/search", q=words(video)[:200]),
        "suggest-now from text": suggest,
    }
    for call in calls.values():
        for video in videos[:WARM_UP]:
            call(video)
    for name, call in calls.items():
        seconds = [timed(call, video) for video in videos[WARM_UP:]]
        print(json.dumps({"request": name, "count": len(seconds), **percentiles(seconds)}), flush=True)


def reviewers(api: httpx.Client, library: Library, videos: list[VideoState], count: int) -> None:
    rebuilt, errors, seconds = threading.Event(), [], []

    def review(reviewer: int) -> list[tuple[str, str]]:
        made: list[tuple[str, str]] = []
        choose = random.Random(reviewer).choice
        while not rebuilt.wait(THINKING_SECONDS):
            decision = {"id": choose(videos).id, "tag": f"benchmark {reviewer} {len(made)}", "verdict": "reject"}
            made.append((decision["id"], decision["tag"]))
            try:
                api.get("/video", params={"id": decision["id"]}).raise_for_status()
                answer = api.post("/decisions", json={"decisions": [decision]}).raise_for_status()
                seconds.append(answer.elapsed.total_seconds())
            except httpx.HTTPError as error:
                errors.append(error)
        return made

    with ThreadPoolExecutor(count) as threads:
        reviews = threads.map(review, range(count))
        try:
            took = timed(library.rebuild)
        finally:
            rebuilt.set()
        made = {decision for own in reviews for decision in own}
    stored = {(video.id, tag) for video in videos for tag in library.show(video.id).rejected}
    counts = {"reviewers": count, "decisions": len(made), "errors": len(errors), "lost": len(made - stored)}
    print(json.dumps({**counts, "rebuild_seconds": round(took), **percentiles(seconds)}), flush=True)
    library.decide((video_id, tag, "undo") for video_id, tag in made)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("--requests", type=int, default=200, help="of each kind")
    parser.add_argument("--reviewers", type=int, default=20, help="0 leaves out the rebuild")
    asked = parser.parse_args()
    with Library(asked.home) as library:
        videos = sample(library, WARM_UP + asked.requests)
        print(json.dumps({"videos": library.status().videos}), flush=True)
        with serve(asked.home) as api:
            latencies(api, videos)
            if asked.reviewers:
                reviewers(api, library, videos, asked.reviewers)


if __name__ == "__main__":
    main()
