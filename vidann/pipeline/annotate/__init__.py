"""Step 4: ask the live snapshot for each video's suggestions, and store them. Start at `step`."""
