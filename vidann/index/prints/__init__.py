"""Finds the same footage again, by its fingerprints."""
