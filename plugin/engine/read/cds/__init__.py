"""ERA5 from the Climate Data Store."""
