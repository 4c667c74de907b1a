"""Benchmarks of Kerf, through its server, beside its peers. Run by scripts/bench."""
