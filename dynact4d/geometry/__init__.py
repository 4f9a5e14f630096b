"""Cameras, meshes, the rasteriser and vertex-to-pixel propagation. Arrays in, arrays out."""
