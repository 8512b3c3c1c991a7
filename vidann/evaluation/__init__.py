"""Protocols that measure the tag models on a library, and their report."""
