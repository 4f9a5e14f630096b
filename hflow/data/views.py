"""What the network sees of a frame: a crop, and for `crop` heads its classical optical flow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from dynact4d.base.arrays import Array
from hflow.config import ModelConfig
from hflow.data import boxes


@dataclass(frozen=True)
class View:
    """One frame's `image` (S, S, 3) uint8 over `box`, and its `motion` (G, G, 6), as in `Inputs`."""

    box: Array
    image: Array
    motion: Array | None = None


class PairFlow:
    """OpenCV's DIS optical flow (Kroeger et al. 2016), both ways between two frames."""

    def __init__(self, config: ModelConfig) -> None:
        self._side, self._grid = config.motion_size, config.output_size
        self._dis = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._dis.setFinestScale(0)

    def __call__(self, first: tuple[Array, Array], second: tuple[Array, Array]) -> tuple[Array, Array]:
        """For two (image, box): the flow and its forward-backward gap (G, G, 3) over each box, in its shares.

        Both frames are cut alike, so that their boxes may differ without that showing as motion.
        """
        corners = np.stack([first[1], second[1]])
        both = boxes.square(np.concatenate([corners[:, :2].min(0), corners[:, 2:].max(0)]))
        greys = [
            cv2.cvtColor(boxes.crop(x, both, self._side), cv2.COLOR_RGB2GRAY) for x, _ in (first, second)
        ]
        pixels = np.float32(boxes.sides(both)[0] / self._side)
        forward, backward = (self._dis.calc(*pair, None) * pixels for pair in (greys, greys[::-1]))  # type: ignore[call-overload]
        return self._over(first[1], both, forward, backward), self._over(second[1], both, backward, forward)

    def _over(self, box: Array, both: Array, there: Array, back: Array) -> Array:
        cells = boxes.cell_positions(box, self._grid, self._grid)
        flow = boxes.look_up(there, both, cells)
        gap = cv2.magnitude(*cv2.split(flow + boxes.look_up(back, both, cells + flow)))
        return np.dstack([flow, gap]) / np.float32(boxes.sides(box)[0])


def still_view(image: Array, box: Array, config: ModelConfig) -> View:
    return View(box, boxes.crop(image, box, config.size))


def views(frames: Iterable[tuple[Array, Array]], config: ModelConfig) -> Iterator[View]:
    """The view of each (image, box), looking one frame ahead.

    The first frame has no flow from a previous one, nor the last to a next one: each repeats the other.
    """
    if not config.crops:
        yield from (still_view(*frame, config) for frame in frames)
        return
    pair_flow, previous, arriving = PairFlow(config), None, None
    for frame in frames:
        if previous is not None:
            leaving, backward = pair_flow(previous, frame)
            yield _moving_view(previous, leaving, leaving if arriving is None else arriving, config)
            arriving = backward * np.array([-1, -1, 1], np.float32)
        previous = frame
    if previous is not None:
        arriving = np.zeros((config.output_size,) * 2 + (3,), np.float32) if arriving is None else arriving
        yield _moving_view(previous, arriving, arriving, config)


def _moving_view(frame: tuple[Array, Array], leaving: Array, arriving: Array, config: ModelConfig) -> View:
    motion = np.dstack([leaving[..., :2], arriving[..., :2], leaving[..., 2], arriving[..., 2]])
    return View(frame[1], boxes.crop(*frame, config.size), motion)
