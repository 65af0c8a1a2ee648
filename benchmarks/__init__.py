"""Measurements that take minutes. docs/benchmarks.md has their commands and results."""
