"""A synthetic library, put in through the product's storage: python -m benchmarks.synthetic DATA HOME --videos N

Each video copies most of the tags and title words of a row of DATA/youtube. That row has its own row of DATA/yt8m, and
the video's shots are mixed from it, its nearest rows and a few others, so that tags depend on the vectors.
"""

import argparse
import gzip
import json
import time
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from vidann import Library
from vidann.core.features import Rows, VideoFeatures
from vidann.core.uploads import File, Metadata
from vidann.features.fingerprint import WIDTH
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.extract.storing import store_extractions
from vidann.processes.decoder import Extraction
from vidann.storage import videos, work
from vidann.storage.identities import Identity
from vidann.storage.leases import hold_lease
from vidann.storage.pieces import to_pieces
from vidann.text.tags import tag_key

WIDTHS = {"jec": 100, "dinov2": 384, "siglip": 768}
VOCABULARY = 100_000
BATCH = 500
SHOT_SECONDS = 5.0
KEPT_WORDS = 0.8
OFF_TOPIC_SHOTS = 0.2
CHANNEL_PARTS = 5
"""A channel becomes this many groups for each time that the library is as large as the data."""
THUMBNAIL = cv2.imencode(".jpg", np.zeros((8, 8, 3), np.uint8))[1].tobytes()


class Maker:
    def __init__(self, data: Path, width: int, seed: int = 0) -> None:
        self.seed, self.random = seed, np.random.default_rng(seed)
        rows = np.load(data / "yt8m" / "features.npz")["visual"].astype(np.float32)
        rows -= rows.mean(axis=0)
        rows = rows @ np.linalg.eigh(rows.T @ rows)[1][:, -width:]
        self.rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        coarse = self.rows[:, -100:]
        blocks = np.array_split(coarse, 300)
        self.nearest = np.concatenate([np.argpartition(-block @ coarse.T, 11)[:, :11].copy() for block in blocks])
        with gzip.open(data / "youtube" / "catalogue.jsonl.gz") as lines:
            self.records = [record for record in map(json.loads, lines) if record["tags"]]
        key_of = cache(tag_key)
        counts = Counter(key_of(tag) for record in self.records for tag in record["tags"])
        known = {key for key, _ in counts.most_common(VOCABULARY)}
        for record in self.records:
            record["tags"] = [tag for tag in record["tags"] if key_of(tag) in known]

    def metadata(self, topic: int, videos: int) -> Metadata:
        record = self.records[topic]
        tags, words = (self._most_of(listed) for listed in (record["tags"], record["title"].split()))
        groups = max(1, videos // len(self.records) * CHANNEL_PARTS)
        group = f"{record['group']}/{self.random.integers(groups)}"
        return Metadata(" ".join(words), "", tuple(tags), str(record.get("category") or ""), group)

    def features(self, topic: int, fingerprints: bool) -> VideoFeatures:
        random = self.random
        count = int(random.integers(20, 41))
        start = np.where(random.random(count) < OFF_TOPIC_SHOTS, random.integers(2**30, size=count), topic)
        start %= len(self.rows)
        end = self.nearest[start, random.integers(11, size=count)]
        vectors = self.rows[start] + random.random((count, 1), np.float32) * (self.rows[end] - self.rows[start])
        vectors += np.float32(0.2 / np.sqrt(vectors.shape[1])) * random.standard_normal(vectors.shape, np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        shots = (np.arange(count)[:, None] + np.arange(2)) * SHOT_SECONDS
        codes = np.zeros((1, WIDTH), np.int8)
        if fingerprints:
            drift = 8 * random.standard_normal((count, int(2 * SHOT_SECONDS), WIDTH)).cumsum(axis=1)
            codes = (40 * random.standard_normal((count, 1, WIDTH)) + drift).clip(-127, 127).astype(np.int8)
            codes = codes.reshape(-1, WIDTH)
        rows = Rows(np.arange(count, dtype=np.int32), shots.astype(np.float32), vectors)
        times = np.arange(len(codes), dtype=np.float32) / 2
        return VideoFeatures(count * SHOT_SECONDS, shots, rows, times, codes, (THUMBNAIL,) * count, {}, "")

    def _most_of(self, words: list[str]) -> Iterator[str]:
        return (word for word, draw in zip(words, self.random.random(len(words)), strict=True) if draw < KEPT_WORDS)


def fill(library: Library, maker: Maker, count: int, *, fingerprints: bool = False) -> None:
    """Adds extracted videos whose files do not exist. Without `fingerprints`, none can be a duplicate."""
    services = library.services
    encoder = settle_encoder(services)
    for first in range(0, count, BATCH):
        topics = maker.random.integers(len(maker.records), size=min(BATCH, count - first)).tolist()
        names = [f"synthetic-{maker.seed}-{number}" for number in range(first, first + len(topics))]
        uploads = [
            (Identity(name, True, "synthetic", File(f"/synthetic/{name}.mp4", 1, ""), name, name), metadata)
            for name, metadata in zip(names, (maker.metadata(topic, count) for topic in topics), strict=True)
        ]
        with hold_lease(services.catalog, 600) as lease:
            with services.catalog.write() as db:
                topic_of = dict(zip(videos.add(db, uploads, work.Priority.BACKFILL), topics, strict=True))
                claims = work.claim(db, lease, encoder, BATCH, time.time())
            made = {claim: maker.features(topic_of[claim.video], fingerprints) for claim in claims}
            store_extractions(services, {claim: _extraction(features) for claim, features in made.items()})


def write_manifest(maker: Maker, path: Path, count: int) -> Path:
    """The same videos, as text only."""
    with path.open("w") as file:
        for number, topic in enumerate(maker.random.integers(len(maker.records), size=count)):
            video = maker.metadata(topic, count)
            fields = {name: getattr(video, name) for name in ["title", "tags", "category", "group"]}
            print(json.dumps({"id": f"synthetic-{maker.seed}-{number}", **fields}), file=file)
    return path


def _extraction(features: VideoFeatures) -> Extraction:
    return Extraction("", features.duration, len(features.shots), len(features.rows), "", {}, to_pieces(features))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("home", type=Path)
    parser.add_argument("--videos", type=int, required=True)
    parser.add_argument("--encoder", choices=WIDTHS, default="siglip")
    parser.add_argument("--fingerprints", action="store_true")
    parser.add_argument("--seed", type=int, default=0, help="Another adds other videos to the same library.")
    given = parser.parse_args()
    with Library(given.home, encoder=given.encoder) as library:
        fill(
            library, Maker(given.data, WIDTHS[given.encoder], given.seed), given.videos, fingerprints=given.fingerprints
        )


if __name__ == "__main__":
    main()
