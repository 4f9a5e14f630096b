"""A position-based cloth solver: deterministic, streaming, on one core."""
