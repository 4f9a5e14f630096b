"""Manifests: their schema, their expansion into takes, and camera rigs."""
