"""Benchmarks and the papers' experiments: `python -m bench.NAME --help`."""
