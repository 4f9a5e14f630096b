"""Naming why an engine's depth differs from ours: each known fault is tried, and the one that fits wins."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.engines.outside.view import View, view_of
from dynact4d.geometry.camera import Camera, pixel_centres
from dynact4d.geometry.mesh import Mesh

_FEWEST_PIXELS = 20
_FITS = 0.5
_BETTER_BY = 0.15


def timing_cause(offset: int) -> str:
    """The fault of an engine whose frame i shows the surface recorded for frame i + `offset`."""
    return f"the engine's image is one frame {'late' if offset < 0 else 'early'} against the recorded surface"


def likely_cause(
    camera: Camera, subjects: dict[int, Mesh], scenery: Mesh | None, depth: Array, tolerance: float
) -> str | None:
    """The known fault that explains the engine's `depth` (H, W) to within `tolerance` metres, if one does.

    `subjects` holds the surface at offset 0 from this frame and, where they exist, at -1 and 1.
    """

    def agreement(view: View, image: Array) -> float:
        close = np.abs(view.read(image) - view.depth) <= tolerance
        return float(close.mean()) if len(close) >= _FEWEST_PIXELS else 0.0

    ours = view_of(camera, subjects[0], scenery)
    scores = [(agreement(ours, image), cause) for cause, image in _image_faults(camera, depth)]
    scores += [
        (agreement(view_of(moved, subject, scenery), depth), cause)
        for cause, moved, subject in _scene_faults(camera, subjects)
    ]
    best, cause = max(scores, key=lambda score: score[0])
    return cause if best > max(_FITS, agreement(ours, depth) + _BETTER_BY) else None


def _image_faults(camera: Camera, depth: Array) -> Iterator[tuple[str, Array]]:
    """Each fault of the image, with the image as it would be without it."""
    yield "the engine's depth is in centimetres and was read as metres", depth / 100
    yield "the engine's depth is in metres and was read as centimetres", depth * 100
    rays = camera.unproject(pixel_centres(*np.indices(depth.shape)), np.ones(depth.shape))
    yield "the engine's depth is ray length, not camera z", depth / np.linalg.norm(rays, axis=-1)
    yield "an axis is mirrored: the image is flipped left to right", depth[:, ::-1]
    yield "an axis is mirrored: the image is flipped top to bottom", depth[::-1]


def _scene_faults(camera: Camera, subjects: dict[int, Mesh]) -> Iterator[tuple[str, Camera, Mesh]]:
    """Each fault of the camera or the surface, with both as the engine would have had them."""
    vertices, faces = subjects[0]
    for offset in subjects.keys() - {0}:
        yield timing_cause(offset), camera, subjects[offset]
    for x, y in product((-0.5, 0, 0.5), repeat=2):
        if x or y:
            shifted = replace(camera, K=camera.K + np.array([[0, 0, x], [0, 0, y], [0, 0, 0]]))
            yield f"the engine's image is half a pixel off (x {x:+}, y {y:+})", shifted, subjects[0]
    for name, mirror in zip("xyz", 1 - 2 * np.eye(3)):
        yield f"the surface's {name} axis is mirrored", camera, Mesh(vertices * mirror, faces)
    yield "the surface is in centimetres and was read as metres", camera, Mesh(vertices / 100, faces)
