"""The HTTP API and the review page: parse, call the library, present."""
