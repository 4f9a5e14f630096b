"""Boxes (x0, y0, x1, y1) in an image's pixels, and moving pictures, maps and cameras between them."""

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from hflow.model.camera import STILL

MARGIN = 1.12  # a crop's side over the person's longer side
SMALLEST_SIDE = 8
PADDING = (114, 114, 114)
DEPTH_EDGE = 0.02  # metres; where blending would move depth further than this, it is not blended


def whole(width: int, height: int) -> Array:
    return np.array([0.0, 0.0, width, height])


def centre(box: Array) -> Array:
    return (box[:2] + box[2:]) / 2


def sides(box: Array) -> Array:
    return box[2:] - box[:2]


def square(box: Array, scale: float = 1.0) -> Array:
    """The square of whole pixels about the same centre, whose side is `scale` times the longer of `box`."""
    side = max(round(scale * sides(box).max()), SMALLEST_SIDE)
    corner = np.rint(centre(box) - side / 2)
    return np.concatenate([corner, corner + side])


def around_mask(mask: Array, box: Array) -> Array | None:
    """The tight box around a boolean map (h, w) that covers `box`, or None if it is empty."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if not width:
        return None
    return np.tile(box[:2], 2) + np.array([x, y, x + width, y + height]) * np.tile(
        sides(box) / mask.shape[::-1], 2
    )


def crop(image: Array, box: Array, side: int) -> Array:
    """The part of `image` (H, W, 3) in a `box` of whole pixels, anti-aliased to (side, side, 3)."""
    x0, y0, x1, y1 = box.astype(int).tolist()
    inside = image[max(y0, 0) : max(y1, 0), max(x0, 0) : max(x1, 0)]
    if not inside.size:
        return np.full((side, side, 3), PADDING, np.uint8)
    top, left = max(-y0, 0), max(-x0, 0)
    bottom, right = y1 - y0 - top - inside.shape[0], x1 - x0 - left - inside.shape[1]
    padded = cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_CONSTANT, value=PADDING)
    while min(padded.shape[:2]) >= 4 * side:  # Halving is many times as fast as a general area filter.
        padded = cv2.resize(
            padded, (padded.shape[1] // 2, padded.shape[0] // 2), interpolation=cv2.INTER_LINEAR
        )
    method = cv2.INTER_AREA if min(padded.shape[:2]) > side else cv2.INTER_CUBIC
    return cv2.resize(padded, (side, side), interpolation=method)


def cell_positions(box: Array, width: int, height: int) -> Array:
    """Where (height, width, 2) float32 in the image the cells of a grid over `box` have their centres."""
    across, down = (box[i] + (np.arange(n) + 0.5) * sides(box)[i] / n for i, n in enumerate((width, height)))
    return np.stack(np.meshgrid(across.astype(np.float32), down.astype(np.float32)), -1)


def look_up(
    grid: Array, box: Array, positions: Array, *, outside: float | None = None, blend: bool = True
) -> Array:
    """Read a map over `box` at image positions (h, w, 2). Beyond it lies `outside`, or else its edge."""
    scale = np.array(grid.shape[1::-1]) / sides(box)
    cells = cv2.transform(positions, np.column_stack([np.diag(scale), -box[:2] * scale - 0.5]))
    method = cv2.INTER_LINEAR if blend else cv2.INTER_NEAREST
    values = cv2.remap(grid, cells, None, method, borderMode=cv2.BORDER_REPLICATE)
    if outside is not None:
        x, y = positions[..., 0], positions[..., 1]
        x0, y0, x1, y1 = box.tolist()
        values[(x < x0) | (x > x1) | (y < y0) | (y > y1)] = outside
    return values


def look_up_depth(depth: Array, box: Array, positions: Array) -> Array:
    """As `look_up`, blending within a surface but never across an edge. NaN beyond the box."""
    nearest = look_up(depth, box, positions, outside=np.nan, blend=False)
    blended = look_up(depth, box, positions)
    return np.where(np.abs(blended - nearest) < DEPTH_EDGE, blended, nearest)


def assumed_intrinsics(width: int, height: int) -> Array:
    """(fx, fy, cx, cy) of an unknown camera: centred, with the image's diagonal as its focal length."""
    return np.array([np.hypot(width, height)] * 2 + [width / 2, height / 2])


def lens_of(intrinsics: Array) -> Array:
    """(fx, fy, cx, cy) of intrinsics given so, or as a matrix."""
    return np.asarray(intrinsics[[0, 1, 0, 1], [0, 1, 2, 2]] if intrinsics.ndim == 2 else intrinsics, float)


def camera_vector(lens: Array, box: Array, camera_from_world: Array | None = None) -> Array:
    """The 13 values of the camera that sees just `box`, given the image's (fx, fy, cx, cy)."""
    pose = (
        STILL if camera_from_world is None else (*camera_from_world[:2, :3].flat, *camera_from_world[:3, 3])
    )
    return np.array([*pose, *lens[:2] / sides(box), *(lens[2:] - box[:2]) / sides(box)], np.float32)
