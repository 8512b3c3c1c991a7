from dataclasses import replace

import pytest

from tests.models.libraries import searcher_of, topic_library
from vidann.models.tagger import fit_tagger
from vidann.models.tuning import Knob, tune
from vidann.models.videos import ListedTeachers

KNOBS = {"x": Knob(0, (0, 1, 2, 3)), "y": Knob(0, (0, 1, 2, 3))}


def test_tuning_follows_a_ridge():
    best = tune(KNOBS, lambda at: 30 - (at["x"] - at["y"] - 1) ** 2 - 2 * (at["y"] - 2) ** 2)
    assert best == {"x": 3, "y": 2}


def test_a_tiny_gain_does_not_move_a_default():
    assert tune(KNOBS, lambda at: 1 + at["x"] / 10_000) == {"x": 0, "y": 0}


def test_sigma_follows_the_scale_of_the_vectors():
    def sigma(scale):
        videos = [replace(one, rows=replace(one.rows, vectors=one.rows.vectors * scale)) for one in topic_library(48)]
        summary = fit_tagger(ListedTeachers(videos), searcher_of(videos)).summary()
        return summary["parameters"]["transfer-visual"]["kernel"]["sigma"]

    assert sigma(1024) == pytest.approx(1024 * sigma(1))
