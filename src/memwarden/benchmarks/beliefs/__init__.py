"""The Belief Maintenance Benchmark, and the conflict detector on labelled pairs."""
