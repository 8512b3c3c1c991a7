"""Training: rounds that fit the detectors, and then ask them which rows a tag was really about."""

import numpy as np

from vidann.concepts.interface import SHOWS, Training
from vidann.concepts.learned.detectors import LinearDetectors
from vidann.concepts.learned.lessons import Lessons
from vidann.concepts.learned.ridge import Ridge


def fit(training: Training) -> LinearDetectors:
    lessons = Lessons.read(training)
    if lessons is None:
        return LinearDetectors(
            np.empty((0, len(training.concepts)), np.float32), np.zeros(len(training.concepts), np.float32)
        )
    ridge = Ridge(lessons)
    weights, held_out = ridge.fit((lessons.labels == SHOWS)[lessons.bags].astype(np.float32))
    weights = weights / np.maximum(held_out.std(axis=0), 1e-6)
    if training.name_vectors is not None:
        names = training.name_vectors.T
        weights = weights + names / np.maximum((lessons.vectors @ names).std(axis=0), 1e-6)
    return LinearDetectors(weights, -ridge.centre @ weights - 5)
