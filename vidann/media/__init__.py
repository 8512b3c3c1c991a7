"""Decoding, and finding shots."""
