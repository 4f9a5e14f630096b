"""Engines, which turn a take into a surface, cameras and RGB."""
