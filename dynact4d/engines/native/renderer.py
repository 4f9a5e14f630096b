"""The built-in engine's RGB frames."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.engines.native import shading
from dynact4d.engines.native.background import Background, draw_background, wrapped
from dynact4d.engines.native.baking import bake
from dynact4d.engines.native.bare_look import bare_look
from dynact4d.engines.native.scenery import Environment
from dynact4d.engines.native.subject_light import SubjectLight
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.camera import Box, Camera, CameraPath
from dynact4d.geometry.mesh import Mesh, Topology


@dataclass
class _View:
    """A fixed camera's background, its latest frame, and the boxes in which the two differ."""

    background: Background
    frame: Array
    drawn: list[Box]


class Renderer:
    """Films one subject in one environment. A frame depends on its own vertices and the first frame's alone.

    A `look` of None gives the surface a pattern that can be tracked.
    """

    def __init__(
        self, environment: Environment, topology: Topology, look: Look | None, cameras: list[CameraPath]
    ) -> None:
        self._environment, self._look, self._cameras = environment, look, cameras
        self._scenery = bake(environment)
        self._backdrop = wrapped(environment.lighting.backdrop)
        self._shown, faces = np.unique(topology.faces, return_inverse=True)
        self._faces = faces.reshape(-1, 3).astype(np.int32)
        self._subject: tuple[shading.Surface, SubjectLight] | None = None
        self._views: dict[int, _View] = {}

    def render(self, frame: int, vertices: Array) -> Iterator[tuple[Array, Box | None]]:
        """For each camera, RGB (H, W, 3) uint8 of the subject at world `vertices` (V, 3), and what changed.

        That is a box around the pixels that differ from the camera's previous picture, or None if any may.
        The next call reuses the arrays.
        """
        mesh = Mesh(np.take(vertices, self._shown, axis=0).astype(np.float64, copy=False), self._faces)
        if self._subject is None:
            look = self._look or bare_look(mesh)
            light = SubjectLight(mesh, look, self._environment.lighting, self._scenery)
            self._subject = shading.Surface.of(mesh.faces, look), light
        surface, light = self._subject
        shadow = light.pose(mesh.vertices)

        for index, path in enumerate(self._cameras):
            camera, known = path.at(frame), index in self._views
            view = self._views[index] if known else self._new_view(index, camera)
            erased, view.drawn = view.drawn, []
            for box in erased:
                view.frame[box.slices] = view.background.rgb[box.slices]
            boxes = []
            if shadow and view.background.floor is not None:
                boxes.append(shadow.lay(view.frame, camera, view.background.floor))
            boxes.append(_draw_subject(view, camera, mesh, surface, light.seen_from(camera.position)))
            view.drawn = [box for box in boxes if min(box.shape) > 0]
            yield view.frame, _union(erased + view.drawn) if known else None

    def _new_view(self, index: int, camera: Camera) -> _View:
        background = draw_background(camera, self._backdrop, self._scenery)
        if not self._cameras[index].fixed:
            return _View(background, background.rgb, [])
        self._views[index] = _View(background, background.rgb.copy(), [])
        return self._views[index]


def _draw_subject(view: _View, camera: Camera, mesh: Mesh, surface: shading.Surface, light: Array) -> Box:
    points = shading.image_points(camera, mesh.vertices)
    box = Box(*shading.box_around(points, camera.width, camera.height))
    if min(box.shape) > 0:
        traced = shading.trace_samples(camera, box, mesh)
        if view.background.depth is not None:
            _hide(*traced, view.background.depth, 2 * box.x0, 2 * box.y0)
        shading.paint(view.frame, camera, box, traced, surface, points, light)
    return box


def _union(boxes: list[Box]) -> Box:
    x0, y0, x1, y1 = zip(*(boxes or [Box(0, 0, 1, 1)]))
    return Box(min(x0), min(y0), max(x1), max(y1))


@kernel
def _hide(ids: Array, depths: Array, scenery_depth: Array, x0: int, y0: int) -> None:
    """Drop the samples that lie behind scenery."""
    for row in range(len(ids)):
        blockers = scenery_depth[y0 + row, x0:]
        for column in range(ids.shape[1]):
            ids[row, column] = -1 if blockers[column] < depths[row, column] else ids[row, column]
