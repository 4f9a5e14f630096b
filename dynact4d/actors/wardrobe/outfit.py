"""An outfit in motion: its garments simulated from the innermost out, each lying on those beneath it."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from dynact4d.actors.body import Body
from dynact4d.actors.cloth.solver import Cloth, Simulation, Sweep
from dynact4d.actors.cloth.vector import padded
from dynact4d.actors.piece import Piece
from dynact4d.actors.skinning import Skinner
from dynact4d.actors.wardrobe.mannequin import Mannequin, body_mannequin, roles
from dynact4d.base.arrays import Array
from dynact4d.geometry.joints import PARENTS, Pose

_SLOWEST_RATE = 45  # poses a second; slower frames are filled in, since straight lines would shrink the body
_DRESSING, _SETTLING = 0.5, 1.25  # seconds: from rest into the first pose, then holding it
_CALM = 7.0  # 1/s


@dataclass(frozen=True, eq=False)
class Layer:
    """One simulated garment of V vertices.

    Attributes:
        weights: (V, 24) the skinning of its guide.
        limbs: (V,) what each vertex is worn on.
        blend: (V', V) sparse weights that give the vertices of the garment's piece.
        mannequin: The garment as an obstacle, if anything is worn over it.
    """

    cloth: Cloth
    weights: Array
    limbs: Array
    blend: sparse.csr_array
    mannequin: Mannequin | None


@dataclass(frozen=True, eq=False)
class Outfit:
    """Garments fitted to one body: a piece for each of `layers`, or pieces that only follow the skeleton."""

    body: Body
    pieces: list[Piece]
    layers: list[Layer]

    def animate(self, frames: Iterable[tuple[Pose, Array]], fps: float) -> Iterator[Array]:
        """For each pose and posed body (B, 3), the vertices (V, 3) of all pieces, which start at rest."""
        if not self.layers:
            skinners = [Skinner(piece.vertices, piece.weights, self.body.rig) for piece in self.pieces]
            yield from (np.vstack([skinner(pose) for skinner in skinners]) for pose, _ in frames)
            return
        for cloths in self.simulate(frames, fps):
            yield np.vstack([layer.blend @ cloth for layer, cloth in zip(self.layers, cloths, strict=True)])

    def simulate(self, frames: Iterable[tuple[Pose, Array]], fps: float) -> Iterator[list[Array]]:
        """As `animate`, but the vertices of each layer's `Cloth`."""
        frames = iter(frames)
        if (first := next(frames, None)) is None:
            return
        parts, skinner = (
            math.ceil(_SLOWEST_RATE / fps),
            Skinner(self.body.vertices, self.body.weights, self.body.rig),
        )
        wearer = self._dress(*first, skinner, min(fps * parts, 60))
        wearer.set_rate(fps * parts)
        yield wearer.positions()
        pairs = itertools.pairwise(itertools.chain([first], frames))
        for index, ((start, start_skin), (end, end_skin)) in enumerate(pairs):
            if index == 0:
                wearer.launch(start, end, fps)
            if parts > 1:
                flesh = start_skin - skinner(start), end_skin - skinner(end)
                for share in np.arange(1, parts) / parts:
                    pose = _between(start, end, share)
                    wearer.step(pose, skinner(pose) + (1 - share) * flesh[0] + share * flesh[1])
            wearer.step(end, end_skin)
            yield wearer.positions()

    def _dress(self, pose: Pose, skin: Array, skinner: Skinner, rate: float) -> "_Wearer":
        """Put the outfit on in the rest pose, where it fits, then take up `pose` and let the cloth settle."""
        turn, joints = pose.rotations[0], self.body.rig.joints
        rest = Pose(np.tile(turn, (len(joints), 1, 1)), (joints - joints[0]) @ turn.T + pose.joints[0])
        wearer, flesh = _Wearer(self, rest, skinner(rest), rate), skin - skinner(pose)
        for share in (1 - np.cos(np.linspace(0, np.pi, round(_DRESSING * rate)))) / 2:
            between = _between(rest, pose, share)
            wearer.step(between, skinner(between) + share * flesh, _CALM)
        for calm in np.linspace(0.6 * _CALM, 2 * _CALM, round(_SETTLING * rate)):
            wearer.step(pose, skin, calm)
        return wearer


def _between(start: Pose, end: Pose, share: float) -> Pose:
    """The pose a `share` of the way from one to the other, by turning each joint at a steady rate."""
    parents = np.maximum(PARENTS, 0)
    local, bones = [], []
    for pose in (start, end):
        inverses = pose.rotations[parents].transpose(0, 2, 1)
        inverses[0] = np.eye(3)
        local.append(Rotation.from_matrix(inverses @ pose.rotations))
        bones.append(np.einsum("jab,jb->ja", inverses, pose.joints - pose.joints[parents]))
    rotations = (local[0] * Rotation.from_rotvec(share * (local[0].inv() * local[1]).as_rotvec())).as_matrix()
    joints, offsets = (
        (1 - share) * start.joints + share * end.joints,
        (1 - share) * bones[0] + share * bones[1],
    )
    for joint, parent in enumerate(PARENTS[1:], 1):
        joints[joint] = joints[parent] + rotations[parent] @ offsets[joint]
        rotations[joint] = rotations[parent] @ rotations[joint]
    return Pose(rotations, joints)


class _Wearer:
    """The state of an outfit's layers and of the obstacles under them."""

    def __init__(self, outfit: Outfit, pose: Pose, skin: Array, rate: float) -> None:
        self._layers, self._body = outfit.layers, body_mannequin(outfit.body)
        self._guides = [
            Skinner(layer.cloth.vertices, layer.weights, outfit.body.rig) for layer in self._layers
        ]
        self._roles = [
            (roles(layer.limbs, brush=True), roles(layer.limbs, brush=False)) for layer in self._layers
        ]
        self._simulations = [
            Simulation(layer.cloth, padded(guide(pose)), rate)
            for layer, guide in zip(self._layers, self._guides, strict=True)
        ]
        self._surfaces = [self._body.pose(padded(skin))] + [
            layer.mannequin.pose(simulation.positions)
            for layer, simulation in zip(self._layers, self._simulations, strict=True)
            if layer.mannequin
        ]

    def positions(self) -> list[Array]:
        return [simulation.positions[:, :3].copy() for simulation in self._simulations]

    def set_rate(self, rate: float) -> None:
        for simulation in self._simulations:
            simulation.set_rate(rate)

    def launch(self, start: Pose, end: Pose, fps: float) -> None:
        """Give the cloth the body's speed, so that a take which opens in mid-stride does not jerk it."""
        for simulation, guide in zip(self._simulations, self._guides, strict=True):
            simulation.velocities[:] = padded(guide(end) - guide(start)) * fps

    def step(self, pose: Pose, skin: Array, calm: float = 0) -> None:
        """Advance by one frame. While the cloth is calmed, the floor gives way to a body that is below it."""
        floor = min(skin[:, 2].min(), 0.0) if calm else 0.0
        surfaces, obstacles = [self._body.pose(padded(skin))], [self._body.obstacle]
        for index, (layer, simulation) in enumerate(zip(self._layers, self._simulations, strict=True)):
            guide = padded(self._guides[index](pose))
            sweeps = [
                Sweep(obstacle, *self._surfaces[k], *surfaces[k], self._roles[index][k > 0])
                for k, obstacle in enumerate(obstacles)
            ]
            simulation.step(guide, sweeps, floor=floor + 0.003 * index, calm=calm)
            if layer.mannequin:
                surfaces.append(layer.mannequin.pose(simulation.positions, guide))
                obstacles.append(layer.mannequin.obstacle)
        self._surfaces = surfaces
