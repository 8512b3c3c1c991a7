"""Records and errors that every layer shares."""
