"""Blender Cycles, path-tracing the native engine's takes."""
