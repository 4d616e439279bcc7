"""Fixtures and helpers that the tests and the browser benchmarks share."""
