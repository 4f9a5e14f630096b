"""H-Flow from Python.

from hflow.estimator import HFlow

for frame in HFlow().video("dance.mp4"):
    print(frame.joints, frame.flow)
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
import torch

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.dataset.importers.films import Film
from dynact4d.geometry.camera import intrinsic_matrix
from hflow.checkpoint import BUNDLED, Checkpoint, build_network
from hflow.data import boxes
from hflow.data.augment import prompts_for
from hflow.data.views import View, views
from hflow.devices import choose_device
from hflow.infer.finder import follow
from hflow.infer.records import Estimate, Shot, checked
from hflow.infer.runner import Runner
from hflow.infer.windows import Fields, slide
from hflow.model.camera import extrinsics


class _Seen(NamedTuple):
    """What is kept of a shot while its window runs: its picture is not."""

    view: View
    lens: Array
    known: bool
    camera_from_world: Array
    prompts: Array


class HFlow:
    """A trained model: the bundled one, or the `checkpoint` (a file or a training run's folder).

    Attributes:
        flow_frame: `camera` (without the camera's own motion) for DPT heads. `crop` heads take the camera to
            be still, so theirs is `camera_to_camera`.
        saw_generator: Whether it was trained on this project's renders.
    """

    def __init__(self, checkpoint: str | PathLike[str] | None = None, *, device: str | None = None) -> None:
        saved = Checkpoint.load(Path(BUNDLED if checkpoint is None else checkpoint))
        self.config, self.saw_generator = saved.recipe.model, saved.saw_generator
        self.flow_frame: Literal["camera", "camera_to_camera"]
        self.flow_frame = "camera_to_camera" if self.config.crops else "camera"
        self._runner = Runner(build_network(self.config, saved.weights), choose_device(device))

    def video(
        self,
        video: str | PathLike[str] | Film,
        *,
        intrinsics: Any = None,
        box: Any = None,
        points: Any = None,
    ) -> Iterator[Estimate]:
        """An estimate for each frame of a video or a folder of images, turned upright.

        `box` and `points` pick out the subject in the first frame; see `Shot`.
        """
        film = video if isinstance(video, Film) else Film.open(Path(video))
        shots = (Shot(rgb, intrinsics) for rgb in film.frames(0, film.count))
        return self.frames(itertools.chain([replace(next(shots), box=box, points=points)], shots))

    def frames(self, frames: Iterable[Array | Shot]) -> Iterator[Estimate]:
        """An estimate for each frame, given as RGB (H, W, 3) uint8 or as a `Shot`. Frames stream through."""
        prompted = False

        def run(window: list[_Seen], before: Fields | None) -> list[Fields]:
            nonlocal prompted
            prompts = np.stack([seen.prompts for seen in window])
            if prompted and before is not None and not prompts[0, :, 2].any():  # Keep to the chosen person.
                view = window[0].view.box
                prompts[0] = prompts_for(None, boxes.around_mask(before["mask"] > 0.5, view), view)
            prompted |= not self.config.crops and bool(prompts[..., 2].any())
            return self._window(window, prompts)

        return (_estimate(seen.view, fields) for seen, fields in slide(self._see(frames), run))

    def _see(self, frames: Iterable[Array | Shot]) -> Iterator[_Seen]:
        shots = _alike(checked(frame if isinstance(frame, Shot) else Shot(frame)) for frame in frames)
        if self.config.crops:
            framed = follow(self._runner, shots)
        else:
            framed = ((shot, boxes.whole(*shot.rgb.shape[1::-1])) for shot in shots)
        waiting: deque[Shot] = deque()  # `itertools.tee` would hold on to dozens of pictures.

        def pictures() -> Iterator[tuple[Array, Array]]:
            for shot, box in framed:
                waiting.append(shot)
                yield shot.rgb, box

        for view in views(pictures(), self.config):
            shot = waiting.popleft()
            assumed = boxes.assumed_intrinsics(*shot.rgb.shape[1::-1])
            yield _Seen(
                view,
                assumed if shot.intrinsics is None else boxes.lens_of(shot.intrinsics),
                self.config.crops or shot.intrinsics is not None,
                np.eye(4) if shot.camera_from_world is None else shot.camera_from_world,
                prompts_for(shot.points, shot.box, view.box),
            )

    def _window(self, window: list[_Seen], prompts: Array) -> list[Fields]:
        known = all(seen.known for seen in window)
        poses = np.stack([seen.camera_from_world for seen in window]) @ np.linalg.inv(
            window[0].camera_from_world
        )
        cameras = np.stack(
            [
                boxes.camera_vector(seen.lens, seen.view.box, None if self.config.crops else pose)
                for seen, pose in zip(window, poses, strict=True)
            ]
        )
        fields = self._runner.window([seen.view for seen in window], cameras, prompts, known=known)
        estimated, lenses = fields.pop("camera"), np.stack([seen.lens for seen in window])
        if not known:
            poses[:, :3, :3], poses[:, :3, 3] = (x.numpy() for x in extrinsics(torch.from_numpy(estimated)))
            lenses = estimated[:, 9:] * np.tile(boxes.sides(window[0].view.box), 2)
        fields |= {"camera_from_world": poses, "lens": lenses}
        return [{name: values[frame] for name, values in fields.items()} for frame in range(len(window))]


def _alike(shots: Iterable[Shot]) -> Iterator[Shot]:
    shape = None
    for shot in shots:
        shape = shape or shot.rgb.shape
        if shot.rgb.shape != shape:
            raise InputError(f"a frame has shape {shot.rgb.shape}, but the first has {shape}")
        yield shot


def _estimate(view: View, fields: Fields) -> Estimate:
    def enlarged(name: str) -> Array:
        return cv2.resize(fields[name], view.image.shape[:2], interpolation=cv2.INTER_LINEAR)

    return Estimate(
        box=view.box,
        rgb=view.image,
        flow=enlarged("flow") if "flow" in fields else None,
        depth=enlarged("depth"),
        mask=enlarged("mask"),
        joints=fields["joints"],
        intrinsics=intrinsic_matrix(*fields["lens"]),
        camera_from_world=fields["camera_from_world"],
    )
