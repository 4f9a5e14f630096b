"""A frame on its way in, and its estimates on the way out. Pixel centres lie at +0.5."""

from dataclasses import dataclass

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from hflow.data import boxes
from hflow.model.records import PROMPT_POINTS

_SHAPES: dict[str, list[tuple[int, ...]]] = {
    "intrinsics": [(3, 3), (4,)],
    "camera_from_world": [(4, 4)],
    "box": [(4,)],
    "points": [(count, 3) for count in range(1, PROMPT_POINTS + 1)],
}


@dataclass(frozen=True, eq=False)
class Shot:
    """A frame, with anything that is known about it.

    Attributes:
        rgb: (H, W, 3) uint8.
        intrinsics: (3, 3), or (fx, fy, cx, cy).
        camera_from_world: (4, 4). With intrinsics but none of these, the camera is taken to be still.
        box: (x0, y0, x1, y1) around the subject.
        points: (up to 5, 3): x, y, and 1 on the subject or 0 off it.
    """

    rgb: Array
    intrinsics: Array | None = None
    camera_from_world: Array | None = None
    box: Array | None = None
    points: Array | None = None


def checked(shot: Shot) -> Shot:
    """The shot with lists turned into arrays and its box cut to the image, if it makes sense."""
    rgb = np.ascontiguousarray(shot.rgb)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or not rgb.size:
        raise InputError(f"a frame must be RGB (H, W, 3) uint8, not {rgb.shape} {rgb.dtype}")
    known = {
        name: np.asarray(getattr(shot, name), float) for name in _SHAPES if getattr(shot, name) is not None
    }
    for name, value in known.items():
        if value.shape not in _SHAPES[name] or not np.isfinite(value).all():
            raise InputError(f"{name} must be finite, with shape {' or '.join(map(str, _SHAPES[name]))}")
    height, width = rgb.shape[:2]
    if "intrinsics" in known and boxes.lens_of(known["intrinsics"])[:2].min() < max(width, height) / 20:
        raise InputError("the focal lengths in intrinsics must be positive, and in pixels")
    if "box" in known:
        known["box"] = known["box"].clip(0, [width, height] * 2)
        if boxes.sides(known["box"]).min() < 1:
            raise InputError(f"box must be x0, y0, x1, y1, in pixels of the {width}x{height} image")
    if "points" in known and ((known["points"] < 0) | (known["points"] > (width, height, 1))).any():
        raise InputError(f"points must be x, y in pixels of the {width}x{height} image, then 1 or 0")
    return Shot(rgb, **known)


@dataclass(frozen=True, eq=False)
class Estimate:
    """One frame's results, in metres in that frame's camera axes. Depth and flow hold on the mask.

    Attributes:
        box: (x0, y0, x1, y1), the part of the image that the maps cover.
        rgb: (h, w, 3) uint8, that part as the network saw it.
        flow: (h, w, 3) to the next frame; None on the last.
        depth: (h, w).
        mask: (h, w) the probability of the subject.
        joints: (24, 3) in SMPL's order.
        intrinsics: (3, 3) of the whole image.
        camera_from_world: (4, 4), where the world is the first frame's camera.
    """

    box: Array
    rgb: Array
    flow: Array | None
    depth: Array
    mask: Array
    joints: Array
    intrinsics: Array
    camera_from_world: Array
