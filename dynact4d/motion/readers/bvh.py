"""Biovision hierarchy (.bvh) files."""

import re
from dataclasses import dataclass, field

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.motion.readers.capture import Capture, Transforms, check_joint_count, numbers
from dynact4d.motion.rotations import from_euler

_CHANNELS = ("position", "rotation", "scale")
_MOTION = re.compile(r"\bMOTION\s+Frames\s*:?\s*(\d+)\s+Frame\s*Time\s*:?\s*(\S+)", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(?:ROOT|JOINT)\b(?P<name>[^{\n]{0,200})\s*\{|(?P<tip>End\s*Site)[^{]{0,200}\{|(?P<close>\})"
    r"|OFFSET(?P<offset>(?:\s+[^\s{}]+){3})|CHANNELS\s+\d+(?P<channels>(?:\s+[XYZ][a-z]+)*)",
    re.IGNORECASE,
)


@dataclass
class _Joint:
    name: str
    parent: int
    offset: Array = field(default_factory=lambda: np.zeros(3))
    columns: dict[str, int] = field(default_factory=dict)  # of each channel, such as "xrotation"


def read_bvh(text: str) -> Capture:
    """Read any order of channels, with positions on any joint."""
    motion = _MOTION.search(text)
    if motion is None:
        raise InputError(
            "it has no 'MOTION', 'Frames:' and 'Frame Time:' lines, so it is not a whole BVH file"
        )
    joints, width = _hierarchy(text[: motion.start()])
    values = _table(text[motion.end() :], int(motion[1]), width, text.count("\n", 0, motion.end()) + 1)
    check_joint_count(len(joints))
    frame_time = float(numbers([motion[2]], "Frame Time")[0])
    rest = np.tile(np.eye(3), (1, len(joints), 1, 1)), np.array([[joint.offset for joint in joints]])

    def local(frames: Array) -> Transforms:
        rows = values[frames]
        linear, offsets = (np.repeat(part, len(frames), axis=0) for part in rest)
        for index, joint in enumerate(joints):
            turns = {name[0]: column for name, column in joint.columns.items() if name[1:] == "rotation"}
            linear[:, index] = from_euler("".join(turns), np.radians(rows[:, list(turns.values())]))
            moves = {name[0]: column for name, column in joint.columns.items() if name[1:] == "position"}
            axes, columns = ["xyz".index(axis) for axis in moves], list(moves.values())
            # Positions replace the offset, except that some tools write only the change from it.
            usual = np.linalg.norm(values[:: len(values) // 100 + 1, columns], axis=1).mean()
            if usual > 0.25 * np.linalg.norm(joint.offset):
                offsets[:, index, axes] = 0
            offsets[:, index, axes] += rows[:, columns]
        return linear, offsets

    names, parents = [joint.name for joint in joints], [joint.parent for joint in joints]
    return Capture(names, parents, len(values), _rate(frame_time), rest, local)


def _rate(frame_time: float) -> float:
    """Frames a second. Files round the frame's time, so that 0.0333 means 30."""
    if frame_time <= 0:
        return 0.0
    rate = 1 / frame_time
    return float(round(rate)) if abs(rate - round(rate)) < 0.005 * rate and rate > 1 else rate


def _hierarchy(text: str) -> tuple[list[_Joint], int]:
    """The joints, tips included, and the number of channels."""
    joints: list[_Joint] = []
    opened: list[int] = []
    width = 0
    for statement in _STATEMENT.finditer(text):
        if statement["name"] is not None:
            joints.append(_Joint(statement["name"].strip(), opened[-1] if opened else -1))
            opened.append(len(joints) - 1)
        elif not opened:
            raise InputError(f"its hierarchy has {statement[0].split()[0]!r} outside any joint")
        elif statement["tip"]:
            joints.append(_Joint(f"{joints[opened[-1]].name}_end", opened[-1]))
            opened.append(len(joints) - 1)
        elif statement["close"]:
            opened.pop()
        elif statement["offset"]:
            joint = joints[opened[-1]]
            joint.offset = numbers(statement["offset"].split(), f"the OFFSET of {joint.name}")
        else:
            channels = statement["channels"].lower().split()
            for name in channels:
                if name[1:] not in _CHANNELS:
                    raise InputError(
                        f"{joints[opened[-1]].name} has the unknown channel {name.capitalize()!r}"
                    )
            joints[opened[-1]].columns = {name: width + index for index, name in enumerate(channels)}
            width += len(channels)
    if opened or not width:
        raise InputError("its hierarchy has a brace that is never closed" if opened else "it has no CHANNELS")
    return joints, width


def _table(text: str, frames: int, width: int, first_line: int) -> Array:
    """The motion's values (frames, width). A frame may run over several lines."""
    lines = enumerate(text.split("\n"), first_line)
    values = np.concatenate([numbers([line], f"line {number}") for number, line in lines])
    # Some tools count the frames from zero, and so are out by one.
    if len(values) % width or abs(len(values) // width - frames) > 1:
        raise InputError(
            f"it promises {frames:,} frames of {width} values but holds {len(values) / width:,.2f} frames; "
            "it may be cut short"
        )
    return values.reshape(-1, width)
