"""The default concept detector on the Kinetics actions: its mAP, what each part adds, and how it bears junk shots.

    python benchmarks/learned_detectors.py DATA [--keep FOLDER] [--encoder NAME] [--no-videos]

Junk goes into training videos only, and comes from MSR-VTT or from other actions' clips of the training folds.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import av
import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from vidann import Library
from vidann.concepts.interface import Example, Footage, Training
from vidann.concepts.learned.fitting import ROUNDS, fit
from vidann.core.features import Rows
from vidann.features.encoders import ModelPlaces, encoder_identity, tag_vectors
from vidann.metrics.folds import fold_of
from vidann.pipeline.concepts.footage import pictured_pages, read_footage

FOLDS = 5
JUNK_PER_SHOT = 2
JUNK_VIDEOS = 150  # of MSR-VTT, whose rows are spliced in
PIECE_SECONDS, RATE, SIZE = 2, 6, (320, 240)


@dataclass(frozen=True)
class Clip:
    id: str
    tag: str
    footage: Footage
    genuine: np.ndarray
    """For each shot, whether it is the clip's own."""


Spoil = Callable[[list[Clip]], list[Clip]]


def manifest(folder: Path) -> list[dict]:
    return [json.loads(line) for line in (folder / "manifest.jsonl").read_text("utf-8").splitlines()]


def extracted(folder: Path, home: Path, encoder: str, limit: int | None = None) -> list[Clip]:
    tags = {row["id"]: row["tags"][0] for row in manifest(folder) if row["tags"]}
    with Library(home, encoder=encoder) as library:
        library.ingest(folder / "manifest.jsonl", limit=limit)
        library.extract()
        identity = encoder_identity(encoder)
        ids = {video.key: video.id for page in pictured_pages(library.services, identity) for video in page}
        footage = list(read_footage(library.services, identity, None, sorted(ids)))
    clips = [Clip(ids[one.key], tags.get(ids[one.key], ""), one, np.ones(len(one.shots), bool)) for one in footage]
    return sorted(clips, key=lambda clip: clip.id)


def with_junk_rows(clip: Clip, sources: Sequence[Clip], random: np.random.Generator) -> Clip:
    """Shuffles the clip, whole, among single shots of other clips, each with all its rows."""
    own = clip.footage
    pieces = [(own.shots, own.rows, True)]
    while len(pieces) <= JUNK_PER_SHOT * len(own.shots):
        other = sources[random.integers(len(sources))].footage
        if len(other.rows):
            shot = random.choice(np.unique(other.rows.shots))
            kept = other.rows.shots == shot
            rows = Rows(other.rows.shots[kept] - shot, other.rows.spans[kept], other.rows.vectors[kept])
            pieces.append((other.shots[[shot]], rows, False))
    shots, parts, genuine, end = [], [], [], 0.0
    for place in random.permutation(len(pieces)):
        bounds, rows, is_own = pieces[place]
        shift = end - bounds[0, 0]
        if len(rows):
            parts.append((rows.shots + len(genuine), (rows.spans + shift).astype(np.float32), rows.vectors))
        shots.append(bounds + shift)
        genuine += [is_own] * len(bounds)
        end = shots[-1][-1, 1]
    rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    return replace(clip, footage=replace(own, shots=np.concatenate(shots), rows=rows), genuine=np.array(genuine))


def pictures(path: Path, seconds: float = np.inf) -> list[av.VideoFrame]:
    """The file's first seconds, at the rate and size of the spliced videos."""
    kept: list[av.VideoFrame] = []
    reformatter = av.video.reformatter.VideoReformatter()
    with av.open(path) as container:
        for frame in container.decode(video=0):
            if frame.time >= seconds:
                break
            if due := int(frame.time * RATE) + 1 - len(kept):
                kept += [reformatter.reformat(frame, *SIZE, "yuv420p", threads=1)] * due
    return kept


def splice_videos(data: Path, clips: Sequence[Clip], folder: Path) -> None:
    """Writes each clip between pieces of MSR-VTT's, and a manifest that says where it lies."""
    random, junk = np.random.default_rng(0), manifest(data / "msrvtt")
    shot_counts = {clip.id: len(clip.footage.shots) for clip in clips}
    folder.mkdir(exist_ok=True)
    lines = []
    for row in manifest(data / "kinetics"):
        sources = random.choice(junk, JUNK_PER_SHOT * shot_counts[row["id"]], replace=False)
        pieces = [pictures(data / "msrvtt" / source["path"], PIECE_SECONDS) for source in sources]
        place = random.integers(len(pieces) + 1)
        pieces.insert(place, pictures(data / "kinetics" / row["path"]))
        ends = np.cumsum([0, *map(len, pieces)]) / RATE
        with av.open(folder / f"{len(lines)}.mp4", "w") as container:
            track = container.add_stream("libx264", RATE, {"preset": "ultrafast", "crf": "20"})
            (track.width, track.height), track.thread_count = SIZE, 1
            for frame in (frame for piece in pieces for frame in piece):
                container.mux(track.encode(av.VideoFrame.from_ndarray(frame.to_ndarray(), "yuv420p")))
            container.mux(track.encode())
        lines.append(json.dumps(row | {"path": f"{len(lines)}.mp4", "own": ends[place : place + 2].tolist()}))
    (folder / "manifest.jsonl").write_text("\n".join(lines), "utf-8")


def spliced_videos(data: Path, clips: Sequence[Clip], keep: Path, encoder: str) -> dict[str, Clip]:
    folder = keep / f"videos-{encoder}"
    if not (folder / "manifest.jsonl").exists():
        splice_videos(data, clips, folder)
    spans, spliced = {row["id"]: row["own"] for row in manifest(folder)}, {}
    for clip in extracted(folder, keep / f"spliced-{encoder}", encoder):
        middles, (start, end) = clip.footage.shots.mean(axis=1), spans[clip.id]
        spliced[clip.id] = replace(clip, genuine=(start <= middles) & (middles < end))
    return spliced


def mean_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    present = truth.any(axis=0)
    return float(average_precision_score(truth[:, present], scores[:, present]))


def cross_validate(clips: list[Clip], names: np.ndarray | None, spoil: Spoil, rounds: int) -> str:
    """A row of the table. Clean test clips are ranked by their best shot."""
    actions = sorted({clip.tag for clip in clips})
    truth = np.array([[clip.tag == action for action in actions] for clip in clips])
    folds = fold_of(np.array([clip.footage.group for clip in clips]), FOLDS)
    scores, seconds, separations, shares = np.zeros(truth.shape), [], [], []
    for fold in range(FOLDS):
        taught = spoil([clip for clip, own in zip(clips, folds, strict=True) if own != fold])
        labels = truth[folds != fold].astype(np.int8)
        examples = [
            Example(clip.footage, np.tile(own, (len(clip.genuine), 1)))
            for clip, own in zip(taught, labels, strict=True)
        ]
        started = time.process_time()
        detectors = fit(Training(actions, examples, weak=True, name_vectors=names), rounds)
        seconds.append(time.process_time() - started)
        tested = np.flatnonzero(folds == fold)
        scores[tested] = [shots.max(axis=0) for shots in detectors.score([clips[place].footage for place in tested])]
        seen = detectors.score([clip.footage for clip in taught])
        own_scores = np.concatenate([shots[:, own.argmax()] for shots, own in zip(seen, labels, strict=True)])
        genuine = np.concatenate([clip.genuine for clip in taught])
        shares.append(1 - genuine.mean())
        separations.append(np.nan if genuine.all() else roc_auc_score(genuine, own_scores))
    by_fold = np.mean([mean_precision(truth[folds == fold], scores[folds == fold]) for fold in range(FOLDS)])
    hits = scores >= 0.5
    precision, recall = (hits & truth).sum() / max(hits.sum(), 1), hits[truth].mean()
    return (
        f"{np.mean(shares):.0%} | {by_fold:.3f} | {mean_precision(truth, scores):.3f} | {np.mean(separations):.3f} | "
        f"{precision:.2f}, {recall:.2f} | {np.median(seconds):.2f}"
    )


def chance(clips: list[Clip], draws: int = 20) -> tuple[float, float]:
    truth = np.array([clip.tag for clip in clips])[:, None] == np.unique([clip.tag for clip in clips])
    folds = fold_of(np.array([clip.footage.group for clip in clips]), FOLDS)
    noise = np.random.default_rng(0).random((draws, *truth.shape))
    by_fold = [mean_precision(truth[folds == fold], one[folds == fold]) for one in noise for fold in range(FOLDS)]
    return float(np.mean(by_fold)), float(np.mean([mean_precision(truth, one) for one in noise]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for the libraries, so that another run extracts nothing")
    parser.add_argument("--encoder", default="siglip")
    parser.add_argument("--no-videos", action="store_true", help="splice rows only")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        keep, encoder = options.keep or Path(scratch), options.encoder
        clips = extracted(options.data / "kinetics", keep / f"kinetics-{encoder}", encoder)
        junk = extracted(options.data / "msrvtt", keep / f"msrvtt-{encoder}", encoder, JUNK_VIDEOS)
        videos = None if options.no_videos else spliced_videos(options.data, clips, keep, encoder)

    def rows_from(sources: Callable[[Clip, list[Clip]], list[Clip]]) -> Spoil:
        def spoil(taught: list[Clip]) -> list[Clip]:
            random = np.random.default_rng(0)
            return [with_junk_rows(clip, sources(clip, taught), random) for clip in taught]

        return spoil

    spoils: dict[str, Spoil] = {
        "none": lambda taught: taught,
        "MSR-VTT, rows": rows_from(lambda clip, taught: junk),
        "other actions, rows": rows_from(lambda clip, taught: [other for other in taught if other.tag != clip.tag]),
    }
    if videos:
        spoils["MSR-VTT, videos"] = lambda taught: [videos[clip.id] for clip in taught]
    embed = tag_vectors(encoder, ModelPlaces.default())
    names = embed(sorted({clip.tag for clip in clips})) if embed else None
    variants = {"default": (names, ROUNDS), "no weights": (names, 1)}
    if embed:
        variants |= {"no name": (None, ROUNDS), "neither": (None, 1)}
    print("Chance: mAP {:.3f} over folds, {:.3f} pooled\n".format(*chance(clips)))
    print("| Junk | Detector | Junk shots | mAP, folds | mAP, pooled | Junk AUC | Precision, recall | CPU seconds |")
    print("|---" * 8 + "|")
    for kind, spoil in spoils.items():
        for variant, (vectors, rounds) in variants.items():
            print(f"| {kind} | {variant} | {cross_validate(clips, vectors, spoil, rounds)} |", flush=True)


if __name__ == "__main__":
    main()
