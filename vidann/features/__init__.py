"""What is taken from a video's pictures: vectors, fingerprints and thumbnails."""
