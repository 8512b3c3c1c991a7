"""Step 1: give each upload its row in the catalog. Start at `step`, or at `one_video` for a caller's upload."""
