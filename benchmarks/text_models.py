"""Tags from text, beside Omikuji on the same split: python benchmarks/text_models.py DATA [--no-peer]

One fifth of the channels of DATA/youtube is held out. Both sides learn from the rest, are given the same terms, and
choose among the tags that 3 or more of the remaining channels use. Times are CPU seconds, on one thread.
"""

import argparse
import gzip
import json
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer
from threadpoolctl import threadpool_limits

from vidann.core.features import Rows
from vidann.core.groups import group_number
from vidann.core.uploads import Metadata
from vidann.index import ExactSearcher, Points
from vidann.metrics.folds import fold_of
from vidann.metrics.ranking import NO_TAG, top_lists
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus, marked
from vidann.models.interface import Scorer
from vidann.models.tagger import Tagger, fit_tagger, in_batches
from vidann.models.trials import Training
from vidann.models.videos import ListedTeachers, Video
from vidann.models.words.habits import WithHabits
from vidann.models.words.learnt import TextLearnt
from vidann.text.sparse import incidence, select
from vidann.text.tags import tag_key
from vidann.text.terms import Writing
from vidann.text.words import withhold

FOLDS = 5
MIN_CHANNELS = 3
TOP = 20
INPUTS = {"titles": ("title",), "descriptions": ("title", "description")}
MODELS = ("transfer-text", "text-learnt", "text-neighbours", "text-match", "fused")
NOTHING = np.empty(0, np.int32)
NO_PICTURES = ExactSearcher(
    Points(np.empty((0, 1), np.float32), NOTHING, np.empty(0, np.int64), np.empty((0, 2), np.float32))
)

Lists = Sequence[Sequence[str]]


def read_videos(data: Path, fields: Sequence[str]) -> list[Video]:
    with gzip.open(data / "youtube" / "catalogue.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    return [
        Video(
            key,
            group_number(row["group"], row["id"]),
            Metadata(tags=tuple(row["tags"]), **{field: row.get(field, "") for field in fields}),
            Rows.none(),
        )
        for key, row in enumerate(rows)
    ]


def keys_of(video: Video) -> set[str]:
    return set(map(tag_key, video.metadata.tags)) - {""}


def shared_tags(videos: Sequence[Video]) -> list[str]:
    channels = Counter(key for key, _ in {(key, video.group) for video in videos for key in keys_of(video)})
    return sorted(key for key, count in channels.items() if count >= MIN_CHANNELS)


def showing(video: Video, **fields: object) -> Video:
    return replace(video, metadata=replace(video.metadata, **fields))


def omikuji_lists(teachers: Sequence[Video], queries: Sequence[Video], tags: Sequence[str]) -> tuple[Lists, float]:
    """With its default settings, on TF-IDF. The time is that of its training alone."""
    import omikuji

    def terms(video: Video) -> list[int]:
        return Writing.of([replace(video.metadata, tags=())]).terms.hashes.tolist()

    numbers = {key: number for number, key in enumerate(tags)}
    labels = [np.array(sorted(numbers[key] for key in keys_of(video) & numbers.keys()), int) for video in teachers]
    vectoriser = TfidfVectorizer(analyzer=terms, min_df=2, dtype=np.float32)
    features = vectoriser.fit_transform(teachers)
    useful = np.flatnonzero(np.diff(features.indptr) * np.array(list(map(len, labels))))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "teachers.txt")
        with path.open("wb") as file:
            file.write(f"{len(useful)} {features.shape[1]} {len(tags)}\n".encode())
            dump_svmlight_file(features[useful], incidence(labels, len(tags))[useful], file, multilabel=True)
        start = time.process_time()
        model = omikuji.Model.train_on_data(str(path), n_threads=1)
        seconds = time.process_time() - start
    model.init_prediction_thread_pool(1)
    asked = (list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in vectoriser.transform(queries))
    return [[tags[tag] for tag, _ in model.predict(pairs)] for pairs in asked], seconds


def cached_omikuji(path: Path | None, *arguments: Sequence) -> tuple[Lists, float]:
    if path and path.exists():
        return json.loads(path.read_text())
    result = omikuji_lists(*arguments)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return result


def score(tagger: Tagger, queries: Sequence[Video], models: Mapping[str, Scorer] | None = None) -> dict[str, csr_array]:
    models = models or {name: tagger.models[name] for name in MODELS}
    parts = defaultdict(list)
    for videos in in_batches(queries):
        batch = Batch(videos, tagger.corpus, NO_PICTURES, NOTHING)
        for name, model in models.items():
            parts[name].append(model.score(batch))
    return {name: vstack(scores, format="csr") for name, scores in parts.items()}


def lists_of(corpus: Corpus, scores: Mapping[str, csr_array], tags: Sequence[str] | None) -> dict[str, Lists]:
    allowed = np.ones(len(corpus.vocabulary), np.bool_) if tags is None else marked(corpus.vocabulary, tags)
    tops = {name: top_lists(select(own, allowed[own.indices]), TOP)[0] for name, own in scores.items()}
    return {name: [[corpus.vocabulary.key(w) for w in row if w != NO_TAG] for row in top] for name, top in tops.items()}


def hits(lists: Lists, answers: Sequence[set[str]], length: int) -> float:
    return float(np.mean([len(own.intersection(keys[:length])) for keys, own in zip(lists, answers, strict=True)]))


def report_new_uploads(tagger: Tagger, scored: Sequence[Video], tags: Sequence[str], peer: Lists | None) -> None:
    scores, answers = score(tagger, [showing(video, tags=()) for video in scored]), list(map(keys_of, scored))
    rows = {"Omikuji": peer} if peer else {}
    rows |= lists_of(tagger.corpus, scores, tags)
    rows["fused, its whole vocabulary"] = lists_of(tagger.corpus, {"": scores["fused"]}, None)[""]
    described = [bool(video.metadata.description) for video in scored]
    for chosen in ([True] * len(scored), described) if any(described) else ([True] * len(scored),):
        own = list(compress(answers, chosen))
        print(f"\n{len(own):,} videos\n\n| Model | P@1 | P@5 | P@5 against Omikuji |\n|---|---|---|---|")
        figures = {
            name: [hits(list(compress(lists, chosen)), own, n) / n for n in (1, 5)] for name, lists in rows.items()
        }
        for name, (first, five) in figures.items():
            ratio = f"{five / figures['Omikuji'][1]:.2f}x" if peer else ""
            print(f"| {name} | {first:.3f} | {five:.3f} | {ratio} |", flush=True)


def report_hidden_tag(tagger: Tagger, scored: Sequence[Video], tags: Sequence[str]) -> None:
    random, known = np.random.default_rng(0), set(tags)
    cases = [(video, sorted(keys_of(video) & known)) for video in scored if len(keys_of(video)) > 1]
    cases = [(video, keys[random.integers(len(keys))]) for video, keys in cases if keys]
    rest = [showing(one, tags=tuple(tag for tag in one.metadata.tags if tag_key(tag) != key)) for one, key in cases]
    situations = {
        "other tags and text": rest,
        "the same, its words struck from the text": [
            replace(video, metadata=withhold(video.metadata, key)) for video, key in cases
        ],
        "other tags alone": [showing(video, title="", description="") for video in rest],
    }
    answers = [{key} for _, key in cases]
    print(f"\nOne tag hidden, {len(cases):,} videos\n\n| Given | Model | First | In the top {TOP} |\n|---|---|---|---|")
    for given, queries in situations.items():
        for name, lists in lists_of(tagger.corpus, score(tagger, queries), tags).items():
            print(f"| {given} | {name} | {hits(lists, answers, 1):.3f} | {hits(lists, answers, TOP):.3f} |", flush=True)


def report_known_channels(tagger: Tagger, taught: Sequence[Video]) -> None:
    """Each video's own share is out of the models, as when a library is annotated, but its channel stays in."""
    print(f"\nChannel not held out, {len(taught):,} videos\n\n| Model | P@1 | P@5 |\n|---|---|---|")
    models = {"the ranker alone": tagger.fusion, "with the channel's habits": WithHabits(tagger.fusion)}
    scores, answers = score(tagger, [showing(video, tags=()) for video in taught], models), list(map(keys_of, taught))
    for name, lists in lists_of(tagger.corpus, scores, None).items():
        print(f"| {name} | {hits(lists, answers, 1):.3f} | {hits(lists, answers, 5) / 5:.3f} |", flush=True)


def time_learnt(teachers: ListedTeachers, corpus: Corpus) -> float:
    """With the reading of the text, which the three text models share. `corpus` is shared by every model."""
    start = time.process_time()
    TextLearnt.fit(Training(teachers, corpus, NO_PICTURES, NOTHING))
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--inputs", choices=INPUTS, nargs="+", default=list(INPUTS))
    parser.add_argument("--videos", type=int, default=4000, help="how many of the held-out videos are scored")
    parser.add_argument("--no-peer", action="store_true", help="skip Omikuji")
    parser.add_argument("--cache", type=Path, help="a folder that keeps Omikuji's lists and time between runs")
    options = parser.parse_args()
    threadpool_limits(1)
    for name in options.inputs:
        videos = read_videos(options.data, INPUTS[name])
        held = fold_of(np.array([video.group for video in videos]), FOLDS) == 0
        taught = list(compress(videos, ~held))
        scored = [videos[place] for place in np.random.default_rng(0).permutation(np.flatnonzero(held))]
        scored, tags = scored[: options.videos], shared_tags(taught)
        print(f"\n{name}: {len(taught):,} teachers, {len(tags):,} tags", flush=True)
        peer, seconds = None, {}
        if not options.no_peer:
            path = options.cache and options.cache / f"omikuji-{name}-{len(scored)}.json"
            peer, seconds["Omikuji"] = cached_omikuji(path, taught, scored, tags)
        teachers, start = ListedTeachers(taught), time.process_time()
        tagger = fit_tagger(teachers, NO_PICTURES)
        seconds["every model and the fusion"] = time.process_time() - start
        seconds["text-learnt"] = time_learnt(teachers, tagger.corpus)
        report_new_uploads(tagger, scored, tags, peer)
        print("\nFit, s:", "; ".join(f"{model} {value:.1f}" for model, value in seconds.items()), flush=True)
        if name == "descriptions":
            report_hidden_tag(tagger, scored, tags)
            report_known_channels(tagger, taught[:: max(len(taught) // len(scored), 1)])


if __name__ == "__main__":
    main()
