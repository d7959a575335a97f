"""Open-Meteo's bucket and its files."""
