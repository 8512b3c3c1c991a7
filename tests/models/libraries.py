"""Small synthetic libraries in which pictures and words both depend on a video's topic."""

from dataclasses import replace

import numpy as np
from hypothesis import strategies as st

from vidann.core.features import Rows
from vidann.core.groups import group_number
from vidann.core.neighbours import NOBODY
from vidann.core.uploads import Metadata
from vidann.index import ExactSearcher, Points
from vidann.models.tagger import fit_tagger
from vidann.models.videos import ListedTeachers, Video

TOPICS = 8
CENTRES = np.random.default_rng(1).normal(size=(TOPICS, 12))


def video(key=NOBODY, *, tags=(), title="", vectors=None, group=""):
    """Each row lasts two seconds."""
    rows = Rows.none()
    if vectors is not None:
        shots = np.arange(len(vectors), dtype=np.int32)
        rows = Rows(shots, np.stack([shots, shots + 1], axis=1).astype(np.float32) * 2, np.float32(vectors))
    return Video(key, group_number(group, str(key)), Metadata(title, tags=tuple(tags), group=group), rows)


def topic_tags(topic):
    return [f"topic{topic}{letter}" for letter in "abc"]


def retagged(one, tags):
    return replace(one, metadata=replace(one.metadata, tags=tuple(tags)))


def tag_vectors(tags):
    """A stand-in for a text tower: a name with a digit points at that topic, and any other nowhere."""
    vectors = np.zeros((len(tags), CENTRES.shape[1]), np.float32)
    for place, tag in enumerate(tags):
        for topic in filter(str.isdigit, tag):
            vectors[place] = CENTRES[int(topic)] / np.linalg.norm(CENTRES[int(topic)])
    return vectors


def topic_library(count=96, *, noise=0.5, seed=0):
    """A video has two of its topic's three tags, and half of every topic is tagged `video`. Keys are sparse."""
    random = np.random.default_rng(seed)
    return [
        video(
            7 * number + 3,
            tags=[*random.permutation(topic_tags(topic := number % TOPICS))[:2].tolist()]
            + ["video"] * (number // TOPICS % 2),
            title=f"the subject{topic}",
            vectors=CENTRES[topic] + noise * random.normal(size=(random.integers(1, 4), 12)),
        )
        for number in range(count)
    ]


def searcher_of(videos):
    seen = [one for one in videos if len(one.rows)]
    sizes = [len(one.rows) for one in seen]
    return ExactSearcher(
        Points(
            np.concatenate([one.rows.vectors for one in seen] or [np.empty((0, 1), np.float32)]),
            np.repeat(np.int32([one.key for one in seen]), sizes),
            np.repeat(np.int64([one.group for one in seen]), sizes),
            np.concatenate([np.empty((0, 2), np.float32), *(one.rows.spans for one in seen)]),
        )
    )


class Site:
    def __init__(self, videos, **options):
        self.videos, self.searcher = videos, searcher_of(videos)
        self.tagger = fit_tagger(ListedTeachers(videos), self.searcher, **options)

    def suggest(self, *videos, **options):
        return self.tagger.suggest(videos, self.searcher, **options)

    def keys(self, one, **options):
        return [suggestion.key for suggestion in self.suggest(one, **options)[0]]


@st.composite
def odd_libraries(draw, min_size=0):
    """Few words, odd text, repeated vectors, and videos that lack pictures, tags or both."""
    text = st.sampled_from(["cat", "Cat", "dog", "北京", "C++", "the", "a\ud800b"]) | st.text(max_size=5)
    vectors = st.none() | st.lists(st.sampled_from([[0, 0], [0, 1], [900, 0]]), min_size=1, max_size=3)
    parts = st.fixed_dictionaries(
        {
            "tags": st.lists(text, max_size=3),
            "title": text,
            "vectors": vectors,
            "group": st.sampled_from(["", "", "", "channel"]),
        }
    )
    return [video(3 * key, **own) for key, own in enumerate(draw(st.lists(parts, min_size=min_size, max_size=30)))]
