"""Tag models, and the tagger that fits and serves them."""
