"""Finds moments by words, by an image or by a clip."""
