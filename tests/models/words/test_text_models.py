from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csr_array

from tests.models.libraries import odd_libraries, searcher_of, video
from vidann.models.batch import Batch
from vidann.models.corpus import Corpus, Transcript
from vidann.models.priors import Priors
from vidann.models.trials import Training
from vidann.models.videos import ListedTeachers
from vidann.models.words import learnt, neighbours
from vidann.models.words.learnt import TextLearnt
from vidann.models.words.match import TextMatch
from vidann.models.words.neighbours import TextNeighbours

PARTS = [TextNeighbours, TextLearnt, TextMatch]
every_part = pytest.mark.parametrize("part", PARTS)
voting_parts = pytest.mark.parametrize("part", [TextNeighbours, TextLearnt])
NONE = np.empty(0, np.int32)


class Fitted:
    def __init__(self, part, videos, **priors):
        teachers, priors = ListedTeachers(videos), Priors(**priors)
        self.corpus = Corpus.count(Transcript.read(teachers.lessons(), priors), 2, NONE, priors)
        self.searcher = searcher_of(videos)
        self.model = part.fit(Training(teachers, self.corpus, self.searcher, NONE, priors))

    def batch(self, videos, hidden=NONE, **options):
        return Batch(videos, self.corpus, self.searcher, np.int32(hidden), **options)

    def scores(self, one, **options):
        row = self.model.score(self.batch([one], **options))
        return {self.corpus.vocabulary.key(word): score for word, score in zip(row.indices, row.data, strict=True)}

    def cues(self, one, keys, **options):
        words = self.corpus.vocabulary.numbers(keys)
        candidates = csr_array((np.ones(len(keys)), words, [0, len(keys)]), shape=(1, len(self.corpus.vocabulary)))
        return self.model.cues(self.batch([one], **options), candidates)

    def evidence(self, one, key):
        return self.model.explain(self.batch([one]), [self.corpus.vocabulary.numbers([key])])[0][0]


def library(*kinds):
    """From (count, title, tags) or (count, title, tags, group)."""
    rows = [rest for count, *rest in kinds for _ in range(count)]
    return [video(key, title=title, tags=tags, group="".join(group)) for key, (title, tags, *group) in enumerate(rows)]


def channels(seed):
    """Twelve channels that draw their words and tags from the same few, and reject some."""
    random, words = np.random.default_rng(seed), ["ant", "bee", "cow", "dog", "eel", "ant bee", "grasshopper"]

    def one(key):
        title, description, tags = (random.choice(words, size, replace=False).tolist() for size in (2, 2, 4))
        made = video(key, title=" ".join(title), tags=tags[:3], group=f"channel{key % 12}")
        metadata = replace(made.metadata, description=" ".join(description), category="AB"[key % 2])
        return replace(made, metadata=metadata, rejected=frozenset(tags[3:] if key % 7 == 0 else ()))

    return [one(key) for key in range(60)], words


@every_part
@pytest.mark.parametrize("seed", range(3))
def test_leaving_out_a_group_is_a_refit_without_it(part, seed):
    videos, words = channels(seed)
    query = replace(videos[0], metadata=replace(videos[0].metadata, tags=videos[0].metadata.tags[:1]))
    whole, refit = Fitted(part, videos), Fitted(part, [one for one in videos if one.group != query.group])
    if part is TextMatch:
        # The usual rates are pooled over all tags, and are the one thing that keeps the group's share.
        refit.model = replace(refit.model, usual=whole.model.usual)
    group = [one.key for one in videos if one.group == query.group]
    expected = refit.scores(query)
    assert expected
    for options in ({"without_groups": True}, {"hidden": group}, {"hidden": group[1:3], "without_groups": True}):
        assert whole.scores(query, **options) == pytest.approx(expected, abs=1e-4)
        np.testing.assert_allclose(whole.cues(query, words, **options), refit.cues(query, words), atol=1e-3)


@every_part
def test_a_teacher_does_not_teach_itself(part):
    videos = library((3, "surfing today", ["surfing", "waves"]), (3, "surfing", ["chess"]))
    query, refit = replace(videos[0], metadata=replace(videos[0].metadata, tags=())), Fitted(part, videos[1:])
    assert Fitted(part, videos).scores(query)["surfing"] == pytest.approx(refit.scores(query)["surfing"], abs=0.01)


@every_part
def test_a_prolific_channel_counts_once(part):
    others = [(5, "ocean spam", ["surf"]), (1, "chess", ["spam"])]
    few, many = (Fitted(part, library(*others, (count, "ocean spam", ["spam"], "busy"))) for count in (1, 600))
    upload = video(title="ocean spam")
    assert many.scores(upload) == pytest.approx(few.scores(upload), abs=1e-3)


@every_part
def test_a_rejection_counts_against_a_tag(part):
    videos = library((6, "jaguar", ["jaguar"]), (3, "jaguar", ["car"]))
    reviewed = [*videos[:6], *(replace(one, rejected=frozenset({"jaguar"})) for one in videos[6:])]
    before, after = (Fitted(part, own).scores(video(title="jaguar"))["jaguar"] for own in (videos, reviewed))
    assert after < 0.9 * before


@every_part
def test_untagged_videos_do_not_speak_against_a_tag(part):
    tagged = (4, "surf", ["surf"])
    alone, among = (
        Fitted(part, library(tagged, *more)).scores(video(title="surf")) for more in ([], [(40, "surf", [])])
    )
    assert among == pytest.approx(alone)


@every_part
def test_a_snapshot_holds_no_text(part):
    arrays = Fitted(part, library((2, "secretword at home", ["cat"]), (1, "privateword", ["cat"]))).model.to_arrays()
    stored = b"".join(array.tobytes() for array in arrays.values()).replace(b"\0", b"")
    assert b"secret" not in stored
    assert b"private" not in stored


@voting_parts
@pytest.mark.parametrize(
    ("taught", "asked", "words"),
    [
        ("cooking pasta", "COOKIES", ("COOKIES",)),
        ("我们吃烤鸭", "烤鸭很好", ("烤鸭",)),
        ("big Waves", "a Waves", ("Waves",)),
    ],
)
def test_text_leads_to_tags_that_it_does_not_name(part, taught, asked, words):
    fitted = Fitted(part, library((4, taught, ["right"]), (9, "chess", ["wrong"])))
    assert fitted.scores(video(title=asked)).keys() == {"right"}
    assert fitted.evidence(video(title=asked), "right").words == words


@voting_parts
def test_tags_lead_to_other_tags(part):
    fitted = Fitted(part, library((4, "", ["Big Waves", "surf"]), (9, "", ["chess", "game"])))
    assert fitted.scores(video(tags=["big waves"])).keys() == {"surf"}


@voting_parts
def test_nothing_is_fitted_to_a_library_without_tags(part):
    assert Fitted(part, library((5, "surf", []))).model is None


def test_the_learnt_rates_are_counts_of_groups(monkeypatch):
    monkeypatch.setattr(learnt, "_BLOCK_PAIRS", 3)
    videos = library((3, "sea", ["surf"]), (4, "sea", ["boat"]), (1, "sea", ["surf"], "a"), (3, "sea", ["boat"], "a"))
    rates = {"surf": 3.25 / (8 + learnt.PSEUDO_COUNT), "boat": 4.75 / (8 + learnt.PSEUDO_COUNT)}
    assert Fitted(TextLearnt, videos).scores(video(title="sea")) == pytest.approx(
        {k: np.tanh(learnt.SCALE * r) for k, r in rates.items()}
    )


def test_the_category_alone_suggests_its_tags():
    videos = library((4, "", ["song"]), (4, "", ["goal"]))
    videos = [replace(one, metadata=replace(one.metadata, category="MS"[one.key // 4])) for one in videos]
    assert Fitted(TextLearnt, videos).scores(
        replace(video(), metadata=replace(videos[0].metadata, tags=()))
    ).keys() == {"song"}


def test_neighbours_are_shown_one_of_each_group_and_never_hidden():
    videos = library((3, "red fox", ["fox"], "a"), (2, "fox", ["fox"]), (2, "red fox", ["other"]))
    fitted, upload = Fitted(TextNeighbours, videos), video(title="red fox")
    assert [match.video for match in fitted.evidence(upload, "fox").matches] == [0, 3, 4]
    ((evidence,),) = fitted.model.explain(fitted.batch([upload], [0, 3]), [fitted.corpus.vocabulary.numbers(["fox"])])
    assert [match.video for match in evidence.matches] == [1, 4]


def test_bounded_postings_prefer_many_groups_to_one(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_POSTINGS", 5)
    fitted = Fitted(TextNeighbours, library((50, "sea", ["spam"], "busy"), (4, "sea", ["surf"]), (1, "", ["spam"])))
    assert np.diff(fitted.model.postings.indptr).max() == 5
    scores = fitted.scores(video(title="sea"))
    assert scores["surf"] > 3 * scores["spam"]


def test_a_named_tag_scores_its_own_rate_and_by_its_place():
    videos = library((20, "official trailer", ["trailer"]), (2, "", ["official"]))
    fitted = Fitted(TextMatch, videos)
    scores = fitted.scores(video(title="Official Trailer"))
    assert scores["official"] < 0.1 < 0.9 < scores["trailer"]
    described = replace(video(), metadata=replace(video().metadata, description="a trailer"))
    assert fitted.scores(described)["trailer"] < 0.3


def test_a_tag_whose_words_are_scattered_scores_less():
    fitted = Fitted(TextMatch, library((3, "", ["minecraft house"])))
    together, apart, half = (video(title=t) for t in ("Minecraft House", "A House in Minecraft", "A house"))
    assert fitted.scores(together)["minecraft house"] > 3 * fitted.scores(apart)["minecraft house"] > 0
    assert fitted.scores(half) == {}
    assert fitted.evidence(together, "minecraft house").words == ("Minecraft House",)
    assert fitted.evidence(apart, "minecraft house").words == ("House", "Minecraft")


def test_a_controlled_vocabulary_is_found_by_its_other_labels_on_day_one():
    priors = {"added": ["Automobiles"], "closed": True, "other_labels": {"motor car": "Automobiles", "bus": "gone"}}
    fitted, upload = Fitted(TextMatch, library((3, "old bus", [])), **priors), video(title="An old Motor-Car and a bus")
    assert fitted.scores(upload) == {"automobiles": pytest.approx(0.5)}
    assert fitted.evidence(upload, "automobiles").words == ("Motor-Car",)


@given(odd_libraries(min_size=1))
def test_any_library_gives_sound_scores_cues_and_evidence(videos):
    for part in PARTS:
        fitted = Fitted(part, videos)
        if fitted.model is None:
            continue
        model, batch = part.from_arrays(fitted.model.to_arrays()), fitted.batch([*videos, video()], [videos[0].key])
        scores = model.score(batch)
        assert ((scores.data > 0) & (scores.data <= 1)).all()
        assert not scores.multiply(batch.known).nnz
        cues = model.cues(batch, scores)
        assert (len(cues), cues.dtype, np.isinf(cues).any()) == (scores.nnz, np.float32, False)
        # A tag may follow from stop words alone, which are otherwise not shown.
        with patch("vidann.models.words.reading.stop_words_among", lambda _: set()):
            evidence = model.explain(batch, np.split(scores.indices, scores.indptr[1:-1]))
        assert all(one.words for own in evidence for one in own)
