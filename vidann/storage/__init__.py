"""Where a library keeps things: the catalog, a module for each part of it, and the object store."""
