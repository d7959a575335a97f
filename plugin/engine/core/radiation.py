"""Radiation and humidity by FAO-56 (Allen et al. 1998), chapter 3. Latitude is in degrees."""

import numpy as np

WIND_10_TO_2_M = 4.87 / np.log(67.8 * 10 - 5.42)  # equation 47


def _sun(latitude: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Latitude, declination and sunset hour angle in radians; polar days and nights included."""
    place, declination = np.radians(latitude), 0.409 * np.sin(2 * np.pi * day / 365 - 1.39)
    return place, declination, np.arccos(np.clip(-np.tan(place) * np.tan(declination), -1, 1))


def extraterrestrial(latitude: np.ndarray, day: np.ndarray) -> np.ndarray:
    """MJ/m² on a day of the year (equation 21)."""
    place, declination, sunset = _sun(latitude, day)
    height = sunset * np.sin(place) * np.sin(declination) + np.cos(place) * np.cos(declination) * np.sin(
        sunset
    )
    return 24 * 60 / np.pi * 0.0820 * (1 + 0.033 * np.cos(2 * np.pi * day / 365)) * height


def daylight_hours(latitude: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Equation 34."""
    return 24 / np.pi * _sun(latitude, day)[2]


def from_sunshine(top: np.ndarray, sunshine: np.ndarray, daylight: np.ndarray) -> np.ndarray:
    """Ångström's formula (equation 35)."""
    return (0.25 + 0.5 * np.minimum(sunshine / np.maximum(daylight, 0.01), 1)) * top


def from_range(top: np.ndarray, tmax: np.ndarray, tmin: np.ndarray) -> np.ndarray:
    """Hargreaves's formula for inland places (equation 50), kept under a clear sky's."""
    return np.minimum(0.16 * np.sqrt(np.maximum(tmax - tmin, 0)), 0.75) * top


def saturation_pressure(celsius: np.ndarray) -> np.ndarray:
    """kPa (equation 11)."""
    return 0.6108 * np.exp(17.27 * celsius / (celsius + 237.3))


def relative_humidity(air: np.ndarray, dew_point: np.ndarray) -> np.ndarray:
    return np.minimum(100 * saturation_pressure(dew_point) / saturation_pressure(air), 100)
