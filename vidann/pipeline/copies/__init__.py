"""Finding copies, re-encodes and excerpts by their fingerprints. Start at `step`."""
