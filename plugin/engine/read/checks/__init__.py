"""Which readings to trust. Each day is judged by itself and the days before it."""
