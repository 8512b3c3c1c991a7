"""Measures of ranked tags, and folds."""
