"""One frame's labels, as the files of each format hold them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.dataset.pixels import FlowFrame, SubjectPixels
from dynact4d.dataset.sequence import Sequence


@dataclass(frozen=True)
class Options:
    """What an export's values mean.

    Attributes:
        stride: frames from the start of a flow vector to its end; negative looks back.
        flow_frame: the frame of reference of scene flow in images.
        subject_only: leave the scenery's pixels unknown.
    """

    stride: int = 1
    flow_frame: FlowFrame = "camera"
    subject_only: bool = False

    def has_flow(self, sequence: Sequence, frame: int) -> bool:
        return sequence.has_flow and 0 <= frame + self.stride < len(sequence)


@dataclass(frozen=True)
class Frame:
    """Images are float32 with NaN where unknown. Each is computed once, however many files hold it."""

    sequence: Sequence
    index: int
    options: Options

    @property
    def has_flow(self) -> bool:
        return self.options.has_flow(self.sequence, self.index)

    @property
    def pixels(self) -> SubjectPixels:
        return self.sequence.pixels(self.index)

    @cached_property
    def rgb(self) -> Array:
        return self.sequence.rgb(self.index)

    @cached_property
    def mask(self) -> Array:
        return self.sequence.mask(self.index)

    @cached_property
    def depth(self) -> Array:
        if self.options.subject_only:
            return self.pixels.hits.dense(self.pixels.depth(), np.nan)
        return self.sequence.depth(self.index)

    @cached_property
    def flow(self) -> Array:
        stride, axes = self.options.stride, self.options.flow_frame
        if self.options.subject_only:
            return self.pixels.hits.dense(self.pixels.flow(stride, frame=axes), np.nan)
        return self.sequence.flow(self.index, stride, frame=axes)

    @cached_property
    def optical_flow(self) -> Array:
        if self.options.subject_only:
            return self.pixels.hits.dense(self.pixels.optical_flow(self.options.stride), np.nan)
        return self.sequence.optical_flow(self.index, self.options.stride)

    @cached_property
    def visible(self) -> Array:
        if self.options.subject_only:
            return self.pixels.hits.dense(self.pixels.visible(self.options.stride))
        return self.sequence.visible(self.index, self.options.stride)

    def arrays(self) -> dict[str, Array]:
        """Everything about the frame, by name."""
        camera = self.sequence.camera(self.index)
        names = ["mask", "depth", *(["flow", "optical_flow", "visible"] if self.has_flow else [])]
        arrays = {name: getattr(self, name) for name in names}
        arrays |= {"K": camera.K, "camera_from_world": camera.camera_from_world}
        return arrays | ({"joints": self.sequence.joints(self.index)} if self.sequence.has_joints else {})

    def cloud(self) -> dict[str, Array]:
        """Columns (N,) of the subject's points and their flow, in the world so that views can be merged."""
        pixels = self.pixels
        columns = dict(zip("xyz", pixels.world_points(self.index).T))
        columns.update(zip(("red", "green", "blue"), self.rgb[pixels.rows, pixels.columns].T))
        if self.has_flow:
            flow = pixels.flow(self.options.stride, frame="world")
            columns.update(zip(("flow_x", "flow_y", "flow_z"), flow.T))
        return columns
