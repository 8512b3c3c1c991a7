"""Keeping a library well: collecting garbage, finding faults, and restoring a backup."""
