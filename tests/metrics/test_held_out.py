import numpy as np

from vidann.metrics.held_out import recovery_by_word, word_normalised_precision

RANDOM = np.random.default_rng(0)
LISTS = np.array([RANDOM.permutation(30)[:6] for _ in range(60)])
ANSWERS = np.where(RANDOM.random(60) < 0.4, LISTS[:, 0], RANDOM.integers(0, 20, 60))


def test_equation_10():
    def probability(word, position):
        named = [answer for own, answer in zip(LISTS, ANSWERS, strict=True) if own[position] == word]
        return named.count(word) / len(named) if named else 0

    expected = [np.mean([probability(word, position) for word in set(ANSWERS)]) for position in range(6)]
    np.testing.assert_allclose(word_normalised_precision(LISTS, ANSWERS), expected)


def test_recovery_by_word():
    expected = [np.mean([word in own for own in LISTS[word == ANSWERS]]) for word in sorted(set(ANSWERS))]
    np.testing.assert_allclose(recovery_by_word(LISTS, ANSWERS), expected)
