"""Pictures, videos and the 3D viewer."""
