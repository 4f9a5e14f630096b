"""The 13-value camera, and projection with it.

Values 0 to 5 are the first two rows of the rotation and 6 to 8 the translation, of camera-from-world.
Values 9 to 12 are fx / W, fy / H, cx / W and cy / H.
"""

import torch
from torch import Tensor
from torch.nn import functional

STILL = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0)
NEAREST_DEPTH = 0.05


def extrinsics(camera: Tensor) -> tuple[Tensor, Tensor]:
    """Rotation (..., 3, 3), by Gram-Schmidt, and translation (..., 3) of cameras (..., 13)."""
    first = functional.normalize(camera[..., :3], dim=-1)
    second = camera[..., 3:6]
    second = functional.normalize(second - first * (first * second).sum(-1, keepdim=True), dim=-1)
    return torch.stack([first, second, torch.linalg.cross(first, second)], -2), camera[..., 6:9]


def intrinsics(camera: Tensor) -> Tensor:
    """The normalised intrinsics (..., 4) of cameras (..., 13)."""
    return camera[..., 9:]


def anchored(camera: Tensor) -> Tensor:
    """The same cameras (..., T, 13), with the first frame's as the world."""
    rotation, translation = extrinsics(camera)
    rotation = rotation @ rotation[..., :1, :, :].mT
    translation = translation - (rotation @ translation[..., :1, :, None])[..., 0]
    return torch.cat([rotation[..., :2, :].flatten(-2), translation, intrinsics(camera)], -1)


def to_world(points: Tensor, camera: Tensor) -> Tensor:
    """Points (..., N, 3) in the axes of cameras (..., 13), moved to the world."""
    rotation, translation = extrinsics(camera)
    return (points - translation[..., None, :]) @ rotation


def cell_centres(side: int, device: torch.device) -> Tensor:
    """Image positions (side * side, 2) of a square grid's cells, row by row."""
    steps = (torch.arange(side, device=device) + 0.5) / side
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), -1).flatten(0, 1)


def unproject(positions: Tensor, depth: Tensor, camera: Tensor) -> Tensor:
    """Points (..., N, 3) seen at image positions (..., N, 2) and depths (..., N) by cameras (..., 13)."""
    focal, centre = intrinsics(camera)[..., None, :].chunk(2, -1)
    return torch.cat([(positions - centre) / focal * depth[..., None], depth[..., None]], -1)


def project(points: Tensor, camera: Tensor) -> Tensor:
    """Image positions (..., N, 2) of points (..., N, 3) in the axes of cameras (..., 13)."""
    focal, centre = intrinsics(camera)[..., None, :].chunk(2, -1)
    return points[..., :2] / points[..., 2:].clamp(min=NEAREST_DEPTH) * focal + centre


def point_map(depth: Tensor, camera: Tensor) -> Tensor:
    """The point (..., G * G, 3) in each cell of depth maps (..., G, G)."""
    return unproject(cell_centres(depth.shape[-1], depth.device), depth.flatten(-2), camera)
