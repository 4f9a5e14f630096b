"""A character's unclothed body at rest, rigged with SMPL's joints."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dynact4d.actors.makehuman import BODY_VERTICES, template
from dynact4d.actors.rigging import locate_joints, relax_hands, skin_weights
from dynact4d.actors.shape import shape_character
from dynact4d.actors.spec import CharacterSpec
from dynact4d.base.arrays import Array
from dynact4d.geometry.joints import JOINT_NAMES, Rig

SOLE = 0.012  # metres of shoe under the bare foot
SHOE_ROOM = 0.005  # metres from the foot to the outside of the shoe


@dataclass(frozen=True, eq=False)
class Body:
    """A closed surface in an A-pose: metres, Z up, facing -Y, standing `SOLE` above the floor.

    Every body has the same faces and weights, so a vertex is the same spot on everyone.

    Attributes:
        character: who this is.
        anchors: (19158, 3) the whole MakeHuman base mesh: `vertices`, then the helpers that outfits fit to.
        faces: (Fb, 3) int32, anticlockwise seen from outside.
        weights: (B, 24) skinning weights.
        rig: the joints, and the ends of the shoes' soles.
    """

    character: CharacterSpec
    anchors: Array
    faces: Array
    weights: Array
    rig: Rig

    @property
    def vertices(self) -> Array:
        """(B, 3) rest positions."""
        return self.anchors[:BODY_VERTICES]

    def joint(self, name: str) -> Array:
        """The rest position (3,) of one of `JOINT_NAMES`."""
        return self.rig.joints[JOINT_NAMES.index(name)]


def _sole_ends(vertices: Array) -> tuple[Array, Array]:
    """Heels (2, 3) and toes (2, 3) of the shoes on the floor, left then right."""
    low = vertices[vertices[:, 2] < SOLE + 0.03]
    feet = low[low[:, 0] > 0], low[low[:, 0] < 0]
    heels = np.array([foot[foot[:, 1].argmax()] for foot in feet])
    toes = np.array([foot[foot[:, 1].argmin()] for foot in feet])
    room = np.array([0, SHOE_ROOM, 0])
    return heels * [1, 1, 0] + room, toes * [1, 1, 0] - room


def _trunk(vertices: Array, joints: Array) -> Array:
    """Eight level slices (8, 4) of the body without its arms, as `Rig.trunk` describes them."""
    hip, knee, shoulder = (
        joints[JOINT_NAMES.index(f"left_{name}"), 2] for name in ("hip", "knee", "shoulder")
    )
    arms = skin_weights()[:BODY_VERTICES, JOINT_NAMES.index("left_shoulder") :].sum(axis=1)
    x, y, z = vertices[arms < 0.2].T
    slices = [
        (level, np.abs(z - level) < 0.025) for level in np.linspace((hip + knee) / 2, shoulder - 0.1, 8)
    ]
    return np.array([(level, x[near].max(), y[near].min(), y[near].max()) for level, near in slices])


@lru_cache(maxsize=16)
def build_body(character: CharacterSpec) -> Body:
    """Shape and rig a character. The result is shared between callers, so its arrays must not be changed."""
    anchors = relax_hands(shape_character(character)) + np.array([0, 0, SOLE])
    skin, joints = anchors[:BODY_VERTICES], locate_joints(anchors)
    rig = Rig(joints, *_sole_ends(skin), trunk=_trunk(skin, joints))
    return Body(character, anchors, template().faces, skin_weights()[:BODY_VERTICES], rig)
