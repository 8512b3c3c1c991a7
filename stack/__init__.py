"""A whole cluster on one machine, without Docker: for `make cluster`, the tests and the benchmarks."""
