"""Predictions on disk: the submission format, the protocols, and converters from other methods."""
