"""The folder that `hflow infer` writes, as footage."""

from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, Field

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.files import read_json
from dynact4d.base.limits import MAX_FRAMES, MAX_SIDE
from dynact4d.base.spec import validate
from dynact4d.geometry.camera import Camera, pixel_centres
from dynact4d.submission.npz import read_npz
from dynact4d.viewer.footage import Shot

FORMAT = 1
RECORD = "inference.json"
_LONGEST_SIDE = 1280
# The folder's world is its first camera, whose y points down. The viewer's has Z up.
_FIRST_CAMERA_FROM_WORLD = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


class _Record(BaseModel):
    format: int
    fps: float = Field(gt=0, allow_inf_nan=False)
    frames: int = Field(ge=1, le=MAX_FRAMES)
    width: int = Field(ge=1, le=MAX_SIDE)
    height: int = Field(ge=1, le=MAX_SIDE)
    flow_frame: Literal["camera", "camera_to_camera"] = "camera"


class InferredFootage:
    """Each frame's maps are put back where their box lies in the video's picture."""

    def __init__(self, folder: Path) -> None:
        content = read_json(folder / RECORD)
        if isinstance(content, dict) and content.get("format", FORMAT) != FORMAT:
            raise InputError(
                f"{folder / RECORD}: has format {content['format']!r}, not {FORMAT}; upgrade dynact4d"
            )
        self._folder, self._record = folder, validate(_Record, content, folder / RECORD)
        self.fps, self.frames = self._record.fps, range(max(self._record.frames - 1, 1))

    def shot(self, frame: int) -> Shot:
        try:
            return self._shot(frame)
        except InputError:
            raise
        except (KeyError, ValueError, cv2.error) as error:
            raise InputError(
                f"{self._path(frame)}: an array is missing or has the wrong shape ({error})"
            ) from error

    def other_cameras(self, frame: int) -> list[Camera]:
        return []

    def _shot(self, frame: int) -> Shot:
        arrays = self._arrays(frame)
        camera = self._camera(arrays)
        box = arrays.get("box", np.array([0, 0, self._record.width, self._record.height])).reshape(2, 2)
        box = box * (camera.width / self._record.width, camera.height / self._record.height)

        def placed(grid: Array, method: int = cv2.INTER_NEAREST) -> Array:
            cell = (box[1] - box[0]) / grid.shape[1::-1]
            transform = np.column_stack([np.diag(cell), box[0] + cell / 2 - 0.5])
            return cv2.warpAffine(np.array(grid), transform, (camera.width, camera.height), flags=method)

        depth = placed(arrays["depth"].astype(np.float32))
        mask = (placed(arrays["mask"].astype(np.float32)) > 0.5) & (depth > 0)
        flow = placed(arrays["flow"].astype(np.float32)) if "flow" in arrays else None
        if flow is not None and self._record.flow_frame == "camera_to_camera":
            points = camera.unproject(pixel_centres(*np.nonzero(mask)), depth[mask])
            flow[mask] = (
                camera.to_camera(self._camera(self._arrays(frame + 1)).to_world(points + flow[mask])) - points
            )
        return Shot(camera, placed(arrays["rgb"], cv2.INTER_LINEAR), mask, depth, flow, arrays.get("joints"))

    def _camera(self, arrays: dict[str, Array]) -> Camera:
        width, height = self._record.width, self._record.height
        camera = Camera(
            arrays["intrinsics"], arrays["camera_from_world"] @ _FIRST_CAMERA_FROM_WORLD, width, height
        )
        return camera.scaled(min(_LONGEST_SIDE / max(width, height), 1))

    def _arrays(self, frame: int) -> dict[str, Array]:
        try:
            return read_npz(memoryview(self._path(frame).read_bytes()))
        except (OSError, InputError) as error:
            raise InputError(f"{self._path(frame)}: missing or damaged ({error})") from error

    def _path(self, frame: int) -> Path:
        return self._folder / "frames" / f"{frame:06d}.npz"
