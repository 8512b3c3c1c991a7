"""Tags, words, the vocabulary and its counts."""
