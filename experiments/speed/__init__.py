"""Speed benchmarks, each beside its peer in one run."""
