"""Suites that time Kerf by stage, output, size and kind of picture."""
