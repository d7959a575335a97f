"""From the readings in tables to checked daily values of stations."""
