"""The budget, on synthetic samples."""

import numpy as np
import pytest

from vidann.features.rows import RowMaker
from vidann.features.sampling import Look, Sample

SUBJECT = 255


class FirstLevel:
    frame_size, frames_per_row, width = 1, 1, 1

    def encode(self, frames):
        return frames[0, 0, 0, :1]


def rows_of(seconds, level_at, shot_seconds=None):
    maker = RowMaker(FirstLevel())
    for time in np.arange(0, seconds, 0.5):
        if shot_seconds and time and time % shot_seconds == 0:
            maker.end_shot(time)
        picture = np.full((1, 1, 3), level_at(time), np.uint8)
        maker.add(Sample(time, Look(picture, picture, blank=False)), in_transition=False)
    maker.end_shot(seconds)
    assert len(maker.thumbnails) == (np.ceil(seconds / shot_seconds) if shot_seconds else 1)
    return maker.finish()


def busy(time):
    return np.random.default_rng(int(2 * time)).integers(200)


@pytest.mark.parametrize("shot_seconds", [None, 0.5, 2])
@pytest.mark.parametrize("seconds", [10, 15])
def test_a_short_clip_gets_several_rows(seconds, shot_seconds):
    assert 4 <= len(rows_of(seconds, busy, shot_seconds)) <= 8


def test_a_take_that_barely_moves_gets_several_rows_and_then_few():
    def nodding(time):
        return 100 + 2 * (int(2 * time) % 3)

    assert len(rows_of(12, nodding)) >= 4
    assert len(rows_of(3600, nodding)) <= 20


@pytest.mark.parametrize("shot_seconds", [None, 1])
def test_the_budget_grows_more_slowly_than_the_length(shot_seconds):
    minute, ten_minutes, hour = (len(rows_of(seconds, busy, shot_seconds)) for seconds in (60, 600, 3600))
    assert 15 <= minute <= 21
    assert 3 * minute < ten_minutes < 6 * minute
    assert 2 * ten_minutes < hour <= 245


@pytest.mark.parametrize("start", [0, 1777, 3480])
@pytest.mark.parametrize(
    ("others", "shot_seconds"),
    [(busy, 1), (busy, 7), (busy, None), (lambda _: 100, None)],
    ids=["fast cuts", "slow cuts", "one busy take", "one still take"],
)
def test_two_minutes_of_an_hour_are_found(start, others, shot_seconds):
    rows = rows_of(3600, lambda time: SUBJECT if start <= time < start + 120 else others(time), shot_seconds)
    spans = rows.spans[rows.vectors[:, 0] == SUBJECT]
    assert len(spans)
    assert start - 30 <= spans.min() < spans.max() <= start + 150
    assert (rows.spans[1:, 0] >= rows.spans[:-1, 1]).all()


def test_past_the_budget_a_new_picture_beats_a_return_to_an_old_one():
    def dialogue(time):
        return SUBJECT if int(time) == 500 else 50 + 50 * (int(time) % 2)

    rows = rows_of(600, dialogue, shot_seconds=1)
    assert len(rows) < 100
    assert rows.shots[rows.vectors[:, 0] == SUBJECT].tolist() == [500]


def test_the_last_moment_of_a_take_costs_no_row():
    assert rows_of(5.5, lambda time: 10 * time).spans.tolist() == [[0, 2.5], [2.5, 5.5]]
    assert rows_of(3, lambda time: 10 * time).spans.tolist() == [[0, 3]]
