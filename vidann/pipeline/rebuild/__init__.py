"""Step 3: learn a snapshot from the whole library, and publish it. Start at `step`."""
