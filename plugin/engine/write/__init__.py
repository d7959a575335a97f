"""Rasters, vectors, reports and run.json."""
