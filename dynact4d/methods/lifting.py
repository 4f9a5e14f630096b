"""The optical-flow lifting baselines: 2D flow, raised into 3D by depth."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.geometry.camera import Camera
from dynact4d.methods.depth_models import MetricDepth, reduced_size
from dynact4d.methods.interface import Clip, Frame, Method, Prediction
from dynact4d.methods.optical_flow import Dis, OpticalFlow, Raft

PERSON_HEIGHT_M = 1.7


def lift(camera: Camera, flow: Array, depth: Array, next_depth: Array | None) -> Array:
    """Scene flow (h, w, 3) float32, from one camera frame to the next.

    Args:
        camera: on the grid of the maps.
        flow: (h, w, 2) optical flow in pixels.
        depth, next_depth: (h, w) float32 on each frame's own pixels. With no `next_depth`, every point keeps
            its depth.
    """
    grid = np.stack(np.meshgrid(np.arange(camera.width), np.arange(camera.height)), axis=-1).astype(
        np.float32
    )
    moved = grid + flow.astype(np.float32)
    later = depth
    if next_depth is not None:
        later = cv2.remap(
            next_depth, moved[..., 0], moved[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
    return (camera.unproject(moved + 0.5, later) - camera.unproject(grid + 0.5, depth)).astype(np.float32)


class Lifting(Method):
    """Optical flow with metric depth. Neither knows the camera's motion, so the flow includes it.

    Args:
        flow: `dis`, `raft`, or from Python any `OpticalFlow`.
        depth: a model that `MetricDepth` can load, or `box`: the distance at which a person 1.7 m tall
            fills the subject's box, which needs no network.
        constant: assume that each point keeps its depth between two frames.
        size: the longest side at which flow is computed.
        checkpoint: RAFT's weights.
    """

    flow_frame = "camera_to_camera"

    def __init__(
        self,
        flow: str | OpticalFlow = "dis",
        depth: str = "depthpro",
        *,
        constant: bool = False,
        size: int = 960,
        checkpoint: str | None = None,
    ) -> None:
        flows: dict[str, OpticalFlow] = {"dis": Dis(), "raft": Raft(checkpoint)}
        if isinstance(flow, str) and flow not in flows:
            raise InputError(unknown_name("optical flow", flow, flows))
        if not isinstance(size, int) or size < 1 or not isinstance(constant, bool):
            raise InputError(
                f"size must be a whole number and constant true or false, not {size!r} and {constant!r}"
            )
        self._flow = flows[flow] if isinstance(flow, str) else flow
        self._depth = None if depth == "box" else MetricDepth(depth)
        self._constant, self._size = constant or depth == "box", size
        flow_name = flow if isinstance(flow, str) else type(flow).__name__
        self.name = f"{flow_name}+{depth}{'-constant' if constant else ''}"
        self.inputs = ("rgb", "intrinsics", "box") if depth == "box" else ("rgb", "intrinsics")

    def predict(self, clip: Clip) -> Iterator[Prediction]:
        size = reduced_size(clip.width, clip.height, self._size)
        views = (
            (frame, cv2.resize(frame.rgb, size, interpolation=cv2.INTER_AREA), *self._depth_of(frame, size))
            for frame in clip
        )
        for (frame, image, depth, saved), (_, next_image, next_depth, _) in itertools.pairwise(views):
            if depth is None:
                yield Prediction(missed=True)
                continue
            assert frame.intrinsics is not None
            camera = Camera(frame.intrinsics, np.eye(4), clip.width, clip.height).resized(*size)
            flow = lift(camera, self._flow(image, next_image), depth, None if self._constant else next_depth)
            yield Prediction(flow=flow, depth=depth, seconds=saved)

    def runs_a_network(self) -> bool:
        return self._depth is not None or not isinstance(self._flow, Dis)

    def _depth_of(self, frame: Frame, size: tuple[int, int]) -> tuple[Array | None, float]:
        """Depth on a grid of `size`, and the seconds that the cache saved."""
        if self._depth is not None:
            depth = cv2.resize(self._depth(frame.rgb), size, interpolation=cv2.INTER_LINEAR)
            return depth, self._depth.seconds_saved
        if frame.box is None or frame.intrinsics is None:
            return None, 0.0
        distance = PERSON_HEIGHT_M * frame.intrinsics[1, 1] / (frame.box[3] - frame.box[1])
        return np.full(size[::-1], distance, np.float32), 0.0
