"""Models, their inputs and their errors."""
