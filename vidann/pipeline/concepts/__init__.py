"""Concept detectors over a library: choosing examples, training, hits, ranking and evaluation."""
