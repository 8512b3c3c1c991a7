"""Synthetic footage for tests of duplicates, and made-up fingerprints for those that need many videos."""

import cv2
import numpy as np

from tests.media.clips import HEIGHT, WIDTH, encode, pan, scene
from vidann.core.features import Rows, VideoFeatures
from vidann.core.uploads import File, Metadata
from vidann.pipeline.extract.encoders import settle_encoder
from vidann.pipeline.extract.storing import store_extractions
from vidann.processes.decoder import Extraction
from vidann.storage import videos, work
from vidann.storage.identities import Identity
from vidann.storage.leases import hold_lease
from vidann.storage.pieces import to_pieces

RATE = 10


def moving(seed, seconds):
    return pan(seed, seconds * RATE, speed=2)


def black(seconds):
    return [np.zeros((HEIGHT, WIDTH, 3), np.uint8)] * (seconds * RATE)


def studio(seed, seconds):
    """One set, in which a figure sways differently for each seed."""
    background, phases = scene(77), np.random.default_rng(seed).uniform(0, 6, (2, 4))
    times = np.arange(seconds * RATE)[:, None, None] / RATE
    rates = np.random.default_rng(seed).uniform(0.5, 3, (2, 4))
    places = np.sin(times * rates + phases).sum(axis=2) * (5, 2) + (WIDTH // 2, HEIGHT // 2)
    return [cv2.circle(background.copy(), place.astype(int).tolist(), 16, (230, 190, 160), -1) for place in places]


def slide(*lines):
    picture = np.full((360, 640, 3), 245, np.uint8)
    picture[:70], picture[330:] = (20, 50, 140), (90, 90, 90)
    for number, line in enumerate(lines):
        cv2.putText(picture, line, (40, 130 + 55 * number), cv2.FONT_HERSHEY_SIMPLEX, 1, (20, 20, 20), 2, cv2.LINE_AA)
    return picture


def save(path, pictures, *, scale=1.0, bar=0, rate=RATE, crf=23):
    height, width, _ = pictures[0].shape
    size = (2 * round(width * scale / 2), 2 * round(height * scale / 2))
    shown = (pictures[int(place)] for place in np.arange(0, len(pictures), RATE / rate))
    frames = [np.pad(cv2.resize(p, size, interpolation=cv2.INTER_AREA), ((bar, bar), (0, 0), (0, 0))) for p in shown]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(encode(frames, rate=rate, options={"crf": str(crf), "preset": "veryfast"}))


def codes(seed, seconds=10):
    """Each fingerprint is much like the one before."""
    steps = np.random.default_rng(seed).standard_normal((2 * seconds + 7, 64))
    return (12 * sum(steps[shift : shift + 2 * seconds] for shift in range(8))).clip(-127, 127).astype(np.int8)


def noisy(prints, seed):
    return (prints + np.random.default_rng(seed).normal(0, 3, prints.shape)).clip(-127, 127).astype(np.int8)


def put(library, prints, **metadata):
    """Adds extracted videos from their ids and fingerprints. Other arguments give the `Metadata` of some ids."""
    services = library.services
    encoder = settle_encoder(services)
    uploads = [
        (Identity(name, True, "test", File(f"/{name}", 1, ""), name, name), metadata.get(name, Metadata()))
        for name in prints
    ]
    with hold_lease(services.catalog, 600) as lease:
        with services.catalog.write() as db:
            by_key = dict(zip(videos.add(db, uploads, work.Priority.LIVE), prints.values(), strict=True))
            claims = work.claim(db, lease, encoder, len(prints), np.inf)
        store_extractions(services, {claim: _extraction(by_key[claim.video]) for claim in claims})


def _extraction(prints):
    seconds, times = len(prints) / 2, np.arange(len(prints), dtype=np.float32) / 2
    vectors = np.abs(np.resize(prints, (1, 100))).astype(np.float32)
    rows = Rows(np.zeros(1, np.int32), np.array([[0, seconds]], np.float32), vectors)
    jpeg = cv2.imencode(".jpg", scene(0))[1].tobytes()
    features = VideoFeatures(seconds, np.array([[0, seconds]]), rows, times, prints, (jpeg,), {}, "")
    return Extraction("", seconds, 1, 1, "", {}, to_pieces(features))


def pairs(library, **options):
    return {(each.id, each.other) for each in library.duplicates(**options)}
