"""Open-Meteo's bucket and API, and one daily series made of their models."""
