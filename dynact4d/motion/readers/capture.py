"""A file's skeleton and animation as they are stored: its own names, axes and units."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.base.limits import MAX_FRAMES
from dynact4d.motion.rotations import turn

MAX_JOINTS = 4_000

Transforms = tuple[Array, Array]  # linear parts (N, J, 3, 3) and translations (N, J, 3)


@dataclass(frozen=True)
class Capture:
    """An animated tree of J joints.

    Attributes:
        names: Each joint's name.
        parents: Each joint's parent, which comes before it; -1 for a root.
        frames: How many frames there are.
        fps: Frames a second; 0 where the file does not say.
        rest: Each joint's transform to its parent when nothing animates it, with N = 1.
        local: The same for the given frames (N,). Poses are made on demand, since clips can be long.
    """

    names: list[str]
    parents: list[int]
    frames: int
    fps: float
    rest: Transforms
    local: Callable[[Array], Transforms]

    def __post_init__(self) -> None:
        if not 1 <= self.frames <= MAX_FRAMES:
            raise InputError(f"it has {self.frames:,} frames, and a clip needs from 1 to {MAX_FRAMES:,}")

    def world(self, frames: Array | None) -> Transforms:
        """Each joint's transform to the world in the given frames (N,), or at rest for None."""
        linear, offsets = (
            np.array(part, float) for part in (self.rest if frames is None else self.local(frames))
        )
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                offsets[:, joint] = offsets[:, parent] + turn(linear[:, parent], offsets[:, joint])
                linear[:, joint] = linear[:, parent] @ linear[:, joint]
        return linear, offsets


def check_joint_count(count: int) -> None:
    """Refuse a tree far larger than any rig."""
    if count > MAX_JOINTS:
        raise InputError(f"it has {count:,} joints, and the limit is {MAX_JOINTS:,}")


def parents_first(parents: list[int]) -> tuple[list[int], list[int]]:
    """An order of a tree's joints in which parents come first, and each one's parent in that order."""
    check_joint_count(len(parents))
    children: dict[int, list[int]] = {}
    for joint, parent in enumerate(parents):
        children.setdefault(parent, []).append(joint)
    order = list(children.get(-1, []))
    for joint in order:
        order.extend(children.get(joint, []))
    if len(order) != len(parents):
        raise InputError("its joints do not form a tree")
    place = {joint: index for index, joint in enumerate(order)}
    return order, [place.get(parents[joint], -1) for joint in order]


def numbers(words: list[str], where: str) -> Array:
    """Finite numbers from words. A decimal comma is read as a point, since spaces separate the values."""
    try:
        values = np.array(" ".join(words).replace(",", ".").split(), float)
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    if not np.isfinite(values).all():
        raise InputError(f"{where}: found {values[~np.isfinite(values)][0]}, which is not a finite number")
    return values
