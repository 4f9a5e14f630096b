"""Readers of motion-capture files, each giving a `Capture`."""
