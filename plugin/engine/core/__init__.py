"""Places, days, units and progress: what every other floor speaks in."""
