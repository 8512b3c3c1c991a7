"""What people say about tags: decisions on one video, and rules for the vocabulary."""
