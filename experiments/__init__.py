"""Benchmarks and the papers' experiments. Each module is a command."""
