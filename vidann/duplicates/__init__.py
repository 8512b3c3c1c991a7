"""Finds copies, re-encodes and excerpts."""
