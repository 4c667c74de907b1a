"""Suites for regions with no hints."""
