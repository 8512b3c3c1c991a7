"""Whether a new snapshot is clearly worse than the live one. The measure is `metrics.skill`: 0 is luck, 1 the best."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from vidann.core.arrays import Ints
from vidann.core.neighbours import Searcher
from vidann.metrics.folds import spread_sample
from vidann.metrics.skill import skills
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus
from vidann.models.tagger import Tagger, in_batches
from vidann.models.trials import MAX_PER_GROUP, Training
from vidann.models.videos import Teachers, Video
from vidann.text.sparse import entry_rows, find, select, values_at

# Fewer videos than this show nothing, and more than the second add only time.
MIN_VIDEOS, MAX_VIDEOS = 10, 600
# Clearly worse is a loss of this share of the live score, and of this many standard errors.
MIN_LOSS, MIN_ERRORS = 0.15, 2.5
# Newly tagged videos that score under this share of the live score have tags that nothing could predict.
_LUCK_SHARE = 0.35
# A few videos may all score alike, which does not make their mean exact.
_MIN_SPREAD = 0.25

Skills = NDArray[np.floating]


def judge(
    new: Tagger,
    live: Tagger,
    teachers: Teachers,
    new_searcher: Searcher,
    live_searcher: Searcher | None,
    hidden: Iterable[int] | Ints = (),
    *,
    same_rules: bool = True,
) -> str:
    """Empty if the new snapshot may be published, and otherwise the reason. `hidden` videos take no part.

    Once tags have been blocked, merged or closed, the score stored with the live snapshot is for another task, and
    a fall from it counts only if it is to near luck and tags have moved between videos.
    """
    unseen = np.unique(np.fromiter(hidden, np.int32))
    training = Training(teachers, new.corpus, new_searcher, np.union1d(new.unlearnt, unseen))
    videos, truth, share = _tagged_since(training, live)
    fresh = skills(_scores(new, new_searcher, unseen, videos, new), truth)
    measured = np.isfinite(fresh)
    now, before = new.fusion.record, live.fusion.record

    _, here, there = np.intersect1d(now.videos, before.videos, return_indices=True)

    if measured.sum() >= MIN_VIDEOS:
        # Both snapshots fail alike on videos whose own tags are wrong, so comparing the two would not show it.
        usual = before.skills if same_rules else now.skills[here]
        if _near_luck(fresh[measured], usual) and (share >= MIN_LOSS or _worse(now.skills, usual)):
            return (
                f"The new snapshot scores {np.nanmean(fresh):.2f} on {measured.sum()} newly tagged videos, where "
                f"earlier ones scored {usual.mean():.2f} (0 is luck), so their tags may be wrong."
            )
        if live_searcher:
            old = np.nan_to_num(skills(_scores(live, live_searcher, unseen, videos, new), truth))
            if (reason := _verdict(fresh[measured], old[measured], "newly tagged videos")) or same_rules:
                return reason
    if not same_rules and not (_near_luck(now.skills, before.skills) and _moved(new.corpus, live.corpus) >= MIN_LOSS):
        return ""
    if len(here) >= max(MIN_VIDEOS, len(before.videos) // 2):
        return _verdict(now.skills[here], before.skills[there], "held-out videos")
    return _verdict(now.skills, before.skills, "held-out videos")


def _tagged_since(training: Training, live: Tagger) -> tuple[list[Video], csr_array, float]:
    """A sample of the videos whose tags the live snapshot did not learn; those tags; their share of all."""
    corpus, learnt = training.corpus, live.corpus.weights
    tags = select(corpus.weights, (corpus.weights.data > 0) & corpus.offered[corpus.weights.indices])
    known = np.concatenate([live.corpus.keys[entry_rows(learnt)[learnt.data > 0]], training.hidden])
    places = np.flatnonzero((np.diff(tags.indptr) > 0) & ~np.isin(corpus.keys, known))
    share = len(np.unique(corpus.groups[places])) / max(len(np.unique(corpus.groups[entry_rows(tags)])), 1)
    places = places[spread_sample(corpus.groups[places], MAX_VIDEOS, MAX_PER_GROUP, corpus.marks[places])]
    videos = [replace(video, metadata=replace(video.metadata, tags=())) for video in training.videos_at(places)]
    batch = training.batch(videos)
    tags = tags[find(corpus.keys, batch.leave_out.videos)]
    # A video with no pictures and no familiar word gives nothing to go on, however right its tags are.
    familiar = np.diff(Batch(videos, live.corpus, training.searcher, training.hidden).words.indptr)
    telling = (batch.row_counts + familiar > 0)[entry_rows(tags)]
    return videos, select(tags, telling & (batch.counts.uses(entry_rows(tags), tags.indices) > 0)), share


def _scores(tagger: Tagger, searcher: Searcher, hidden: Ints, videos: Sequence[Video], new: Tagger) -> csr_array:
    """Out of group, and over the tags that the new snapshot offers, so that blocking one counts against neither."""
    unseen = np.union1d(tagger.unlearnt, hidden).astype(np.int32)
    numbers = new.corpus.vocabulary.numbers_of(tagger.corpus.vocabulary)
    words = np.flatnonzero(numbers >= 0)
    words = words[new.corpus.offered[numbers[words]]]
    shape = (len(numbers), len(new.corpus.vocabulary))
    renumbering = csr_array((np.ones(len(words)), (words, numbers[words])), shape=shape)
    plain = replace(tagger.fusion, ranker=None)  # as in the score that is stored
    batches = (Batch(some, tagger.corpus, searcher, unseen, without_groups=True) for some in in_batches(videos))
    return vstack([csr_array((0, shape[0])), *map(plain.score, batches)], format="csr") @ renumbering


def _worse(new: Skills, live: Skills) -> bool:
    if min(len(new), len(live)) < MIN_VIDEOS:
        return False
    error = np.sqrt(sum(max(own.std(), _MIN_SPREAD) ** 2 / len(own) for own in (new, live)))
    return bool(live.mean() - new.mean() > max(MIN_LOSS * live.mean(), MIN_ERRORS * error))


def _near_luck(new: Skills, usual: Skills) -> bool:
    return _worse(new, usual) and bool(new.mean() < _LUCK_SHARE * usual.mean())


def _moved(new: Corpus, live: Corpus) -> float:
    """The share of the live snapshot's uses of tags that are gone, though the video and the tag are still there."""
    tags = select(live.weights, live.weights.data > 0)
    places = find(new.keys, live.keys)[entry_rows(tags)]
    words = new.vocabulary.numbers_of(live.vocabulary)[tags.indices]
    both = (places >= 0) & (words >= 0)
    return float((values_at(new.weights, places[both], words[both]) <= 0).sum() / max(both.sum(), 1))


def _verdict(new: Skills, live: Skills, videos: str) -> str:
    if not _worse(new, live):
        return ""
    return (
        f"The new snapshot scores {new.mean():.2f} on {len(new)} {videos}, where the live one scores "
        f"{live.mean():.2f} (0 is luck)."
    )
