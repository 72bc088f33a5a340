"""Benchmarks of geospec against tuned peers. Run them with `make bench`."""
