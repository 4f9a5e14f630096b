"""H-Flow: dense human scene flow, depth, mask, pose and camera from one video."""
