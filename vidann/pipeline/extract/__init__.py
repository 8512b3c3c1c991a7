"""Step 2: decode videos into shots, vectors and thumbnails. Start at `step`."""
