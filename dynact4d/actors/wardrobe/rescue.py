"""Keeping a limb inside its sleeve or trouser leg.

A knee that folds into its own thigh can squeeze cloth past the bone, and contacts would then hold that cloth
on the wrong side for good. So while a bone passes through its tube, whatever has crossed over is drawn back.
"""

from typing import NamedTuple

import numpy as np

from dynact4d.actors.cloth.vector import cross, dot, load, padded
from dynact4d.actors.wardrobe.figure import ARMS, LEGS, SIDES
from dynact4d.actors.wardrobe.sheet import Sheet
from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.geometry.joints import JOINT_NAMES

_CHAINS = {ARMS: ("shoulder", "elbow", "wrist"), LEGS: ("hip", "knee", "ankle")}
_HOME = 0.5  # the share of the way from the bone to its guide from which a vertex is on its own side


class Tube(NamedTuple):
    """The `faces` (F, 3) of a garment around one limb, whose three `joints` are indices."""

    joints: list[int]
    faces: Array

    def strays(self, joints: Array, positions: Array, guide: Array) -> Array:
        """Indices of the vertices to draw back, given all `joints` (24, 3) and the cloth's (V, 4) arrays."""
        chain = padded(joints[self.joints])
        if not self._pierced(chain, positions):
            return np.zeros(0, int)
        members, axis = np.unique(self.faces), np.linspace(chain[:2], chain[1:], 16).reshape(-1, 4)
        centres = axis[np.linalg.norm(guide[members, None] - axis, axis=2).argmin(axis=1)]
        outward = guide[members] - centres
        crossed = ((positions[members] - centres - _HOME * outward) * outward).sum(axis=1) < 0
        if self._pierced(chain, guide):  # the limb is folded shut, and there is no room in its crease
            crossed &= outward @ (2 * chain[1] - chain[0] - chain[2]) > 0
        return members[crossed]

    def _pierced(self, chain: Array, vertices: Array) -> bool:
        return pierces(chain[:2], vertices, self.faces) or pierces(chain[1:], vertices, self.faces)


def find_tubes(sheet: Sheet, drawn: Array) -> list[Tube]:
    """The sleeves and trouser legs among the sheet's faces `drawn`, which are indices."""
    faces, tubes = sheet.faces[np.unique(drawn)], []
    for limbs, chain in _CHAINS.items():
        for (side, _), limb in zip(SIDES, limbs, strict=True):
            if len(own := faces[(sheet.limbs[faces] == limb).any(axis=1)]):
                tubes.append(Tube([JOINT_NAMES.index(f"{side}_{name}") for name in chain], own))
    return tubes


@kernel
def pierces(ends: Array, vertices: Array, faces: Array) -> bool:
    """Whether the segment between `ends` (2, 4) passes through a triangle of `vertices` (V, 4)."""
    start = load(ends, 0)
    along = load(ends, 1) - start
    for f in range(len(faces)):
        a, b = load(vertices, faces[f, 0]) - start, load(vertices, faces[f, 1]) - start
        c = load(vertices, faces[f, 2]) - start
        u, v, w = dot(along, cross(b, c)), dot(along, cross(c, a)), dot(along, cross(a, b))
        if (u * v > 0) & (v * w > 0) and 0 < dot(a, cross(b, c)) / (u + v + w) < 1:
            return True
    return False
