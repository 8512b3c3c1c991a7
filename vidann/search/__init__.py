"""Finds moments by words, by an image or by a clip."""

from vidann.search.finding import search, warm
from vidann.search.results import Found, Moment

__all__ = ["Found", "Moment", "search", "warm"]
