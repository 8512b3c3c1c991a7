"""Concept detectors after Ulges et al.: defined by a query, trained from weak tags, and applied to shots."""
