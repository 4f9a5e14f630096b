"""One frame as a 3D scene in viser: points, flow arrows, skeleton and cameras, and a guess beside them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import viser
from viser.transforms import SO3

from dynact4d.base.arrays import Array
from dynact4d.geometry.camera import Camera
from dynact4d.geometry.joints import PARENTS
from dynact4d.viewer.colours import Scale, colour_depth, colour_error, colour_flow
from dynact4d.viewer.footage import Shot

COLOURINGS = ("RGB", "Flow", "Depth", "Hidden")
_MOST_POINTS, _MOST_ARROWS = 60_000, 250
_ARROW_AT_LIMIT_M = 0.3
_ARROW_HEAD_M = 0.025
_SIDE_STEP_M = 1.4
_BONES = np.column_stack([PARENTS[1:], range(1, len(PARENTS))])
_BONE_COLOUR, _OWN_CAMERA, _OTHER_CAMERA = (255, 255, 255), (255, 190, 60), (130, 135, 150)


@dataclass(frozen=True)
class Style:
    """How to draw. `arrow_length` multiplies a length that suits the scale; 0 hides the arrows."""

    scale: Scale
    colouring: str
    arrow_length: float
    skeleton: bool
    cameras: bool

    @property
    def arrow_gain(self) -> float:
        """An arrow's length over its flow's."""
        return self.arrow_length * _ARROW_AT_LIMIT_M / self.scale.flow_limit


class Scene:
    """Keeps a viser scene showing the latest shot."""

    def __init__(self, api: viser.SceneApi) -> None:
        self._api = api
        self._nodes: dict[str, viser.SceneNodeHandle] = {}

    def show(self, shot: Shot, other_cameras: list[Camera], style: Style) -> None:
        stale, self._nodes = self._nodes, {}
        rows, columns, step = _thinned(shot.mask, _MOST_POINTS)
        points, depth = shot.points(rows, columns), shot.depth[rows, columns]
        size = 1.7 * step * float(np.median(depth)) / shot.camera.K[0, 0] if len(depth) else 0.01
        colours = shot.rgb[rows, columns]
        if style.colouring == "Depth":
            colours = colour_depth(depth, style.scale.depth_range(depth))
        elif style.colouring == "Flow" and shot.flow is not None:
            colours = colour_flow(shot.flow[rows, columns], style.scale.flow_limit)
        if style.colouring != "Hidden":
            self._points("/subject", points, colours, size)
        self._motion("/subject", shot, shot.flow, shot.joints, np.zeros(3), style)
        if guess := shot.guess:
            aside = shot.camera.camera_from_world[0, :3] * _SIDE_STEP_M
            errors = colour_error(guess.error[rows, columns], style.scale.error_limit(guess.flow is not None))
            self._points("/guess", points + aside, errors, size)
            self._motion("/guess", shot, guess.flow, guess.joints, aside, style)
        if style.cameras:
            self._camera("/camera", shot.camera, _OWN_CAMERA, shot.rgb)
            for index, camera in enumerate(other_cameras):
                self._camera(f"/camera{index}", camera, _OTHER_CAMERA, None)
        for name in stale.keys() - self._nodes.keys():
            stale[name].remove()

    def _points(self, name: str, points: Array, colours: Array, size: float) -> None:
        self._keep(
            self._api.add_point_cloud(
                f"{name}_points", points, colours, point_size=size, point_shape="circle",
                precision="float32", point_shading="flat",
            )
        )  # fmt: skip

    def _motion(
        self, name: str, shot: Shot, flow: Array | None, joints: Array | None, offset: Array, style: Style
    ) -> None:
        if flow is not None and style.arrow_length:
            rows, columns, _ = _thinned(shot.mask, _MOST_ARROWS)
            tails, vectors = shot.points(rows, columns) + offset, flow[rows, columns]
            heads = tails + style.arrow_gain * vectors @ shot.camera.camera_from_world[:3, :3]
            long = np.linalg.norm(heads - tails, axis=1) > _ARROW_HEAD_M  # A shorter one would be all head.
            if long.any():
                ends = np.stack([tails, heads], axis=1)[long]
                colours = colour_flow(vectors[long], style.scale.flow_limit)
                self._keep(
                    self._api.add_arrows(
                        f"{name}_arrows",
                        ends,
                        colours,
                        shaft_radius=0.003,
                        head_radius=0.009,
                        head_length=_ARROW_HEAD_M,
                    )
                )
        if joints is not None and style.skeleton:
            bones = (shot.camera.to_world(joints) + offset)[_BONES]
            bones = bones[np.isfinite(bones).all(axis=(1, 2))]
            self._keep(self._api.add_line_segments(f"{name}_skeleton", bones, _BONE_COLOUR, thickness=0.012))

    def _camera(self, name: str, camera: Camera, colour: tuple[int, int, int], rgb: Array | None) -> None:
        aspect = camera.width / camera.height
        self._keep(
            self._api.add_camera_frustum(
                name,
                fov=2 * math.atan(camera.height / 2 / camera.K[1, 1]),
                aspect=aspect,
                scale=0.2,
                thickness=0.006,
                color=colour,
                image=None
                if rgb is None
                else cv2.resize(rgb, (math.ceil(180 * aspect), 180), interpolation=cv2.INTER_AREA),
                format="jpeg",
                wxyz=SO3.from_matrix(camera.camera_from_world[:3, :3].T).wxyz,
                position=camera.position,
            )
        )

    def _keep(self, node: viser.SceneNodeHandle) -> None:
        self._nodes[node.name] = node


def _thinned(mask: Array, most: int) -> tuple[Array, Array, int]:
    """Rows and columns of about `most` set pixels at most, on a regular grid, and the grid's step."""
    step = max(math.ceil(math.sqrt(np.count_nonzero(mask) / most)), 1)
    rows, columns = np.nonzero(mask[::step, ::step])
    return rows * step, columns * step, step
