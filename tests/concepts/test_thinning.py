import numpy as np

from vidann.concepts.interface import LACKS, SHOWS, UNKNOWN, Example, Footage
from vidann.concepts.thinning import thinned
from vidann.core.features import Rows
from vidann.core.keyframes import Keyframes


def test_a_long_video_keeps_whole_labelled_shots_and_its_one_sighting():
    times = np.arange(1000, dtype=np.float32) + 0.5
    shots = np.arange(500)[:, None] * 2.0 + [0, 2]
    labels = np.full((500, 2), LACKS, np.int8)
    labels[:250], labels[321, 1] = UNKNOWN, SHOWS
    example = Example(Footage(1, 1, shots, Rows.none(), Keyframes(times, *[times[:, None]] * 3)), labels)
    few = thinned(example, 20)
    assert few.footage.shots[few.labels[:, 1] == SHOWS].tolist() == [[642, 644]]
    assert (few.labels != UNKNOWN).all()
    assert len(few.footage.keyframes) == 20
    np.testing.assert_array_equal(few.footage.keyframes.words.reshape(-1, 2), few.footage.shots + np.array([0.5, -0.5]))
    assert thinned(example, 1000) is example
