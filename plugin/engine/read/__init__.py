"""Tables, rasters and services, each to the same checked daily values."""
