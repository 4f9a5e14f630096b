"""A whole person, dressed: one mesh with labels and a look, which follows a motion."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from dynact4d.actors.body import Body, build_body
from dynact4d.actors.figure import build_figure
from dynact4d.actors.piece import Piece, join_pieces
from dynact4d.actors.skinning import Skinner
from dynact4d.actors.soft_tissue import SoftTissue
from dynact4d.actors.spec import CharacterSpec
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.actors.wardrobe.tailor import Outfit, tailor
from dynact4d.base.arrays import Array
from dynact4d.geometry.appearance import Look
from dynact4d.geometry.joints import Pose, Rig
from dynact4d.geometry.mesh import PART_OF_JOINT, PARTS, Topology
from dynact4d.motion.perform import Motion


@dataclass(frozen=True, eq=False)
class Actor:
    """One vertex array holds the whole unclothed body, then eyes, hair and shoes, then the outfit.

    Attributes:
        topology: the triangles that are drawn, which leave out skin that is always covered, and their labels.
        look: the materials of those triangles.
        figure: everything but the outfit, at rest.
    """

    topology: Topology
    look: Look
    body: Body
    figure: Piece
    outfit: Outfit

    @property
    def rig(self) -> Rig:
        return self.body.rig

    def animate(self, motion: Motion) -> Iterator[tuple[Array, Array]]:
        """World vertices (V, 3) and joints (24, 3) for each frame in turn, the same on every call."""
        frames, for_outfit = itertools.tee(self._move_figure(motion))
        skin = len(self.body.vertices)
        clothes = self.outfit.animate(((pose, figure[:skin]) for pose, figure in for_outfit), motion.fps)
        for (pose, figure), cloth in zip(frames, clothes, strict=True):
            yield np.concatenate([figure, cloth]), pose.joints

    def _move_figure(self, motion: Motion) -> Iterator[tuple[Pose, Array]]:
        skinner = Skinner(self.figure.vertices, self.figure.weights, self.rig)
        tissue = SoftTissue(self.body, motion.fps)
        for pose in map(motion.pose, range(len(motion))):
            vertices = skinner(pose)
            tissue.shake(vertices, pose)
            yield pose, vertices


def build_actor(character: CharacterSpec, garment: GarmentSpec) -> Actor:
    """Shape, groom and dress a character. Results are cached, except from a file, which may change."""
    return (_assemble.__wrapped__ if garment.file else _assemble)(character, garment)


@lru_cache(maxsize=2)
def _assemble(character: CharacterSpec, garment: GarmentSpec) -> Actor:
    body = build_body(character)
    outfit = tailor(garment, body)
    figure = build_figure(body, outfit.pieces)
    whole = join_pieces([figure, *outfit.pieces])
    drawn = np.ones(len(whole.faces), bool)
    drawn[: len(body.faces)] = ~whole.hides
    faces = whole.faces[drawn]
    by_part = whole.weights @ np.eye(len(PARTS))[PART_OF_JOINT]
    parts = by_part[faces].sum(axis=1).argmax(axis=1).astype(np.uint8)
    topology = Topology(faces, parts, whole.coverings[drawn], body.faces)
    look = Look(whole.look.uv[drawn], whole.look.material[drawn], whole.look.materials)
    return Actor(topology, look, body, figure, outfit)
