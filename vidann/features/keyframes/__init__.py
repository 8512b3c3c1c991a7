"""Keyframes and their features, after sections 3.1 and 3.2 of Ulges et al. (TRECVID 2008)."""

RECIPE = 1
"""Raise it with any change that alters the features, so that libraries extract them again."""
