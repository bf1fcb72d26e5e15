"""Oracles, generators and corpora for the tests and the benchmarks."""
