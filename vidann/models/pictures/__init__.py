"""Tag models that look at a video's vectors as a whole, passage by passage and row by row."""
