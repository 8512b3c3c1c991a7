"""The default detectors: linear in the library's stored rows, led by a concept's name, and wary of junk shots."""

from vidann.concepts.interface import Training
from vidann.concepts.learned.detectors import LinearDetectors
from vidann.concepts.learned.fitting import fit
from vidann.concepts.runs import Run
from vidann.core.arrays import Arrays


def train(training: Training, run: Run) -> LinearDetectors:
    return fit(training)


def load(arrays: Arrays) -> LinearDetectors:
    return LinearDetectors(**arrays)
