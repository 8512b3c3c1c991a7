"""Cross-validation on a library's own videos. Each fold is scored by a tagger that was fitted and tuned without it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from vidann.core.errors import LibraryError, UsageError
from vidann.core.neighbours import Searcher
from vidann.evaluation.baselines import CHANCE, Chance, Silent, baselines
from vidann.evaluation.results import DAY_ONE, PICTURES_ONLY, TAG_HIDDEN, TAGS_HIDDEN, WORD_HELD_OUT, Evaluation
from vidann.evaluation.runs import AllHiddenRun, OneHiddenRun, pictures_only, untagged
from vidann.metrics.folds import fold_of
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus, Transcript, offered_words
from vidann.models.names import FUSED, MODEL_NAMES
from vidann.models.priors import NO_PRIORS, Priors
from vidann.models.tagger import Tagger, fit_tagger
from vidann.models.trials import Training
from vidann.models.videos import ListedTeachers, Teachers
from vidann.text.sparse import select

# The standard error of P@1 is then about 0.01.
MAX_VIDEOS = 2000
# A video is a query for each of its words, up to this many, so that one with a hundred tags does not outweigh the rest.
MAX_WORDS_HELD_OUT = 20
# A large sample of videos gives fewer words each, so that there are about this many queries at most.
MAX_QUERIES = 3000
# Fewer would give figures that are pure chance.
MIN_GROUPS = 10
# Bounds the vectors that are held in memory.
_VIDEOS_AT_ONCE = 200

T = TypeVar("T")


def evaluate(
    teachers: Teachers,
    searcher: Searcher,
    *,
    folds: int = 5,
    min_count: int = 2,
    min_videos: int = 3,
    max_videos: int = MAX_VIDEOS,
    priors: Priors = NO_PRIORS,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Evaluation:
    """Runs every protocol that the library can support, for every model. Progress is counted in videos scored."""
    if folds < 2 or max_videos < 1:
        raise UsageError("An evaluation needs at least 2 folds and 1 video to score.")
    transcript = Transcript.read(teachers.lessons(), priors)
    groups = len(np.unique(transcript.groups))
    if groups < MIN_GROUPS:
        raise LibraryError(
            f"An evaluation needs videos with tags or text from at least {MIN_GROUPS} independent groups, and the "
            f"library has {groups}. Add tagged videos; one with no `group` counts as a group of its own."
        )
    offered = offered_words(transcript.vocabulary, priors)
    answers = transcript.tags if transcript.tags.nnz else transcript.uses
    answers = select(answers, offered[answers.indices])
    sample = np.sort(np.random.default_rng(0).permutation(np.flatnonzero(np.diff(answers.indptr)))[:max_videos])
    ranked = offered & (np.bincount(transcript.tags.indices, minlength=len(offered)) >= max(min_videos, 1))
    texts = (lesson.metadata for lesson in teachers.lessons())
    with_text, with_category = np.array([(bool(one.title or one.description), bool(one.category)) for one in texts]).T

    per_video = int(np.clip(MAX_QUERIES // max(len(sample), 1), 1, MAX_WORDS_HELD_OUT))
    one_hidden = {WORD_HELD_OUT: OneHiddenRun(transcript, answers, per_video, from_text=True)}
    all_hidden = {TAGS_HIDDEN: AllHiddenRun(transcript, ranked, untagged)}
    # Without text, these two would repeat the others.
    if transcript.tags.nnz and with_text[sample].any():
        one_hidden[TAG_HIDDEN] = OneHiddenRun(transcript, answers, 1, from_text=False)
    if ((with_text | with_category) & (transcript.row_counts > 0))[sample].any():
        all_hidden[PICTURES_ONLY] = AllHiddenRun(transcript, ranked, pictures_only)
    runs: list[OneHiddenRun | AllHiddenRun] = [*one_hidden.values(), *all_hidden.values()]
    if beginner := _beginner(transcript, ranked, searcher, priors):
        all_hidden[DAY_ONE] = AllHiddenRun(transcript, ranked, pictures_only)

    fold_numbers, fitted, done = fold_of(transcript.groups, folds), set[str](), 0
    scored_folds = np.unique(fold_numbers[sample]).tolist()
    on_progress(done, len(sample))
    for fold in scored_folds:
        unseen = transcript.keys[fold_numbers == fold]
        scored = transcript.keys[sample[fold_numbers[sample] == fold]]
        corpus = Corpus.count(transcript, min_count, unseen, priors)
        tagger = Tagger.fit(Training(teachers, corpus, searcher, unseen, priors))
        models = {name: tagger.models.get(name, Silent()) for name in MODEL_NAMES} | baselines(fold)
        fitted |= {*tagger.models, *baselines(fold)}
        for keys in np.array_split(scored, -(-len(scored) // _VIDEOS_AT_ONCE)):
            videos = sorted(teachers.videos(keys.tolist()), key=lambda video: video.key)
            for run in runs:
                run.add(Batch(videos, corpus, searcher, unseen), models)
            if beginner:
                batch = Batch(videos, beginner.corpus, searcher, transcript.keys)
                all_hidden[DAY_ONE].add(batch, {FUSED: beginner.fusion, CHANCE: Chance(fold)})
            done += len(keys)
            on_progress(done, len(sample))
        for hidden in all_hidden.values():
            hidden.end_fold()

    if not one_hidden[WORD_HELD_OUT].asked:
        raise LibraryError(
            f"No tag or word of a scored video is also used by {min_count} groups in the other folds, so there is "
            "nothing to predict. Add videos that share their tags."
        )
    words, counts = np.unique(one_hidden[WORD_HELD_OUT].asked, return_counts=True)
    return Evaluation(
        videos=len(transcript.keys),
        groups=groups,
        folds=len(scored_folds),
        min_videos=min_videos,
        all_hidden={protocol: _only(fitted, run.results()) for protocol, run in all_hidden.items()},
        one_hidden={protocol: _only(fitted, run.results()) for protocol, run in one_hidden.items()},
        sizes={protocol: run.sizes() for protocol, run in all_hidden.items()}
        | {protocol: run.sizes() for protocol, run in one_hidden.items()},
        held_out_words=[transcript.vocabulary.spelling(word) for word in words],
        held_out_counts=counts,
    )


def _beginner(transcript: Transcript, ranked: NDArray[np.bool_], searcher: Searcher, priors: Priors) -> Tagger | None:
    """A tagger that has the list of tags and no video to learn from. None if it could see nothing."""
    if priors.tag_vectors is None or not ranked.any():
        return None
    tags = np.flatnonzero(ranked)
    # Commonest first, as tag vectors may have a budget.
    tags = tags[np.argsort(-np.bincount(transcript.tags.indices)[tags], kind="stable")]
    listed = replace(priors, added=list(map(transcript.vocabulary.spelling, tags.tolist())), closed=True)
    return fit_tagger(ListedTeachers([]), searcher, hidden=transcript.keys, priors=listed)


def _only(names: set[str], results: Mapping[str, T]) -> dict[str, T]:
    return {name: result for name, result in results.items() if name in names}
