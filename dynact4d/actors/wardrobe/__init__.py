"""Garments: their designs, and how they are cut to fit a body."""
