"""Open-Meteo's API."""
