"""Child processes: the guarded decoder, and the workers of the embedded runner."""
