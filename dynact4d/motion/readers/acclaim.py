"""Acclaim files: a skeleton (.asf) and a motion on it (.amc), as in the CMU database."""

import re
from dataclasses import dataclass

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.motion.readers.capture import Capture, Transforms, numbers, parents_first
from dynact4d.motion.rotations import from_euler, unit

_FREEDOMS = {"tx", "ty", "tz", "rx", "ry", "rz", "l"}
_USUAL_FPS = 120.0  # the format has no frame rate of its own


@dataclass(frozen=True)
class Bone:
    """A bone at rest: its `span` (3,), the `axes` (3, 3) it turns about, and its freedoms, such as "rx"."""

    name: str
    parent: int
    span: Array
    axes: Array
    freedoms: list[str]


def read_asf(text: str) -> list[Bone]:
    """A skeleton's bones, parents first, starting with the root."""
    parts = re.split(r"^[ \t]*:(\w+)", re.sub(r"#.*", "", text.lower()), flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    for name in ("root", "bonedata", "hierarchy"):
        if name not in sections:
            raise InputError(f"it has no ':{name}' section, so it is not a whole ASF file")
    to_radians = 1.0 if "rad" in _fields(sections.get("units", "")).get("angle", []) else np.pi / 180
    root = _fields(sections["root"])
    blocks = [_fields(block) for block in re.split(r"\bbegin\b", sections["bonedata"])[1:]]
    names = ["root", *(" ".join(block.get("name", [])) for block in blocks)]
    axes = [root.get("orientation", ["0"] * 3) + root.get("axis", ["xyz"]), *(b["axis"] for b in blocks)]
    freedoms = [root["order"], *(block.get("dof", []) for block in blocks)]
    if unknown := {name for names in freedoms for name in names} - _FREEDOMS:
        raise InputError(f"{min(unknown)!r} is not a degree of freedom")
    spans = [np.zeros(3)] + [
        unit(numbers(block["direction"], name)) * numbers(block["length"], name).item()
        for name, block in zip(names[1:], blocks, strict=True)
    ]
    parent_of = {
        child: names.index(parent)
        for parent, *children in (line.split() for line in sections["hierarchy"].split("\n") if line.strip())
        for child in children
    }
    if orphans := [name for name in names[1:] if name not in parent_of]:
        raise InputError(f"its ':hierarchy' leaves out the bone {orphans[0]!r}")
    order, parents = parents_first([parent_of.get(name, -1) for name in names])
    return [
        Bone(
            names[i],
            parent,
            spans[i],
            from_euler(axes[i][3][::-1], numbers(axes[i][2::-1], names[i]) * to_radians),
            freedoms[i],
        )
        for i, parent in zip(order, parents, strict=True)
    ]


def read_amc(text: str, bones: list[Bone]) -> Capture:
    """A motion on a skeleton. Each bone gives a joint at its start, and a last bone another at its end."""
    text = text.lower()
    frames, values = _values(re.sub(r"[#:].*", "", text), bones)
    to_radians = 1.0 if ":radians" in text else np.pi / 180
    rate = re.search(r":samples-per-second\s+([\d.]+)", text)
    tips = sorted(set(range(len(bones))) - {bone.parent for bone in bones})
    names = [bone.name for bone in bones] + [f"{bones[tip].name}_end" for tip in tips]
    parents = [bone.parent for bone in bones] + tips
    rest = np.tile(np.eye(3), (1, len(names), 1, 1)), np.array([[bones[max(p, 0)].span for p in parents]])

    def local(chosen: Array) -> Transforms:
        linear, offsets = (np.repeat(part, len(chosen), axis=0) for part in rest)
        for index, bone in enumerate(bones):
            if bone.name not in values:
                continue
            rows = values[bone.name][chosen]
            # The first turn listed is made first, so it stands last in the product.
            turns = {name[1]: c for c, name in reversed(list(enumerate(bone.freedoms))) if name[0] == "r"}
            turned = from_euler("".join(turns), rows[:, list(turns.values())] * to_radians)
            linear[:, index] = bone.axes @ turned @ bone.axes.T
            for column, name in enumerate(bone.freedoms):
                if name[0] == "t":
                    offsets[:, index, "xyz".index(name[1])] += rows[:, column]
        return linear, offsets

    return Capture(names, parents, frames, float(rate[1]) if rate else _USUAL_FPS, rest, local)


def _fields(text: str) -> dict[str, list[str]]:
    """Each line's words under its first word."""
    return {words[0]: words[1:] for words in map(str.split, text.split("\n")) if words}


def _values(text: str, bones: list[Bone]) -> tuple[int, dict[str, Array]]:
    """The number of frames, and each animated bone's values (frames, freedoms)."""
    rows: dict[str, list[str]] = {bone.name: [] for bone in bones}
    frames = 0
    for number, line in enumerate(text.split("\n"), 1):
        words = line.split(None, 1)
        if len(words) == 2 and words[0] in rows:
            rows[words[0]].append(words[1])
        elif len(words) == 1 and words[0].isdigit():
            frames += 1
        elif words and words[0] not in rows:
            raise InputError(
                f"line {number}: {words[0][:40]!r} is neither a frame nor a bone of the skeleton"
            )
    values = {}
    for bone in bones:
        if rows[bone.name]:
            found = numbers(rows[bone.name], f"the bone {bone.name!r}")
            if len(rows[bone.name]) != frames or len(found) != frames * len(bone.freedoms):
                raise InputError(
                    f"the bone {bone.name!r} has {len(found):,} values, not {len(bone.freedoms)} in each of "
                    f"{frames:,} frames; the file may be cut short, or made for another skeleton"
                )
            values[bone.name] = found.reshape(frames, -1)
    return frames, values
