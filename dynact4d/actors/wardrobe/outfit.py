"""An outfit in motion: its garments simulated from the innermost out, each lying on those beneath it."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from dynact4d.actors.body import Body
from dynact4d.actors.cloth.layers import HEADROOM, lower_lid, pile_up, press_down
from dynact4d.actors.cloth.obstacle import LAYER_GAP, Surface
from dynact4d.actors.cloth.solver import RECOVERY, Cloth, Simulation, Sweep
from dynact4d.actors.cloth.vector import padded
from dynact4d.actors.piece import Piece, join_pieces
from dynact4d.actors.skinning import Skinner
from dynact4d.actors.wardrobe.mannequin import body_mannequin
from dynact4d.actors.wardrobe.rescue import Tube
from dynact4d.base.arrays import Array
from dynact4d.geometry.joints import PARENTS, Pose

_SLOWEST_RATE = 45  # poses a second; slower frames are filled in, since straight lines would shrink the body
_DRESSING, _SETTLING = 0.5, 6.0  # seconds: from rest into the first pose, then the longest that it is held


@dataclass(frozen=True, eq=False)
class Layer:
    """One simulated garment of V vertices.

    Attributes:
        weights: (V, 24) the skinning of its guide.
        roles: (R, V) what each region of the body is to each vertex.
        blend: (V', V) sparse weights that give the vertices of the garment's piece.
    """

    cloth: Cloth
    weights: Array
    roles: Array
    tubes: list[Tube]
    blend: sparse.csr_array


@dataclass(frozen=True, eq=False)
class Outfit:
    """Garments fitted to one body: a piece for each of `layers`, or pieces that only follow the skeleton."""

    body: Body
    pieces: list[Piece]
    layers: list[Layer]

    def animate(self, frames: Iterable[tuple[Pose, Array]], fps: float) -> Iterator[Array]:
        """For each pose and posed body (B, 3), the vertices (V, 3) of all pieces, which start at rest."""
        if not self.layers:
            yield from self._follow(frames)
            return
        for cloths in self._simulate(frames, fps):
            yield np.vstack([layer.blend @ cloth for layer, cloth in zip(self.layers, cloths, strict=True)])

    def _follow(self, frames: Iterable[tuple[Pose, Array]]) -> Iterator[Array]:
        """The pieces skinned, and carried along by the soft tissue beneath them."""
        body, whole = self.body, join_pieces(self.pieces)
        under = KDTree(body.vertices).query(whole.vertices)[1]
        cloth = Skinner(whole.vertices, whole.weights, body.rig)
        firm = Skinner(body.vertices[under], body.weights[under], body.rig)
        for pose, skin in frames:
            yield cloth(pose) + skin[under] - firm(pose)

    def _simulate(self, frames: Iterable[tuple[Pose, Array]], fps: float) -> Iterator[list[Array]]:
        """As `animate`, but the vertices of each layer's `Cloth`."""
        frames = iter(frames)
        if (first := next(frames, None)) is None:
            return
        parts = math.ceil(_SLOWEST_RATE / fps)
        skinner = Skinner(self.body.vertices, self.body.weights, self.body.rig)
        wearer = self._dress(*first, skinner, min(fps * parts, 60))
        wearer.set_rate(fps * parts)
        yield wearer.inspect(first[0])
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
            yield wearer.inspect(end)

    def _dress(self, pose: Pose, skin: Array, skinner: Skinner, rate: float) -> "_Wearer":
        """Put the outfit on in the rest pose, where it fits, then take up `pose` and let the cloth settle."""
        turn, joints = pose.rotations[0], self.body.rig.joints
        rest = Pose(np.tile(turn, (len(joints), 1, 1)), (joints - joints[0]) @ turn.T + pose.joints[0])
        wearer, flesh = _Wearer(self, rest, skinner(rest), rate), skin - skinner(pose)
        for share in (1 - np.cos(np.linspace(0, np.pi, round(_DRESSING * rate)))) / 2:
            between = _between(rest, pose, share)
            wearer.step(between, skinner(between) + share * flesh, calm=7.0, recovery=0.2)
        wearer.settle(pose, skin, rate)
        wearer.inspect(pose)
        if wearer.tangled():
            wearer.wake()
            for _ in range(round(_DRESSING * rate)):
                wearer.step(pose, skin, calm=7.0, recovery=0.2)
                wearer.inspect(pose)
            wearer.settle(pose, skin, rate)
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
    joints = (1 - share) * start.joints + share * end.joints
    offsets = (1 - share) * bones[0] + share * bones[1]
    for joint, parent in enumerate(PARENTS[1:], 1):
        joints[joint] = joints[parent] + rotations[parent] @ offsets[joint]
        rotations[joint] = rotations[parent] @ rotations[joint]
    return Pose(rotations, joints)


class _Wearer:
    """The state of an outfit's layers, and of the body as each of them finds it."""

    def __init__(self, outfit: Outfit, pose: Pose, skin: Array, rate: float) -> None:
        self._mannequin, layers = body_mannequin(outfit.body), outfit.layers
        self._guides = [Skinner(layer.cloth.vertices, layer.weights, outfit.body.rig) for layer in layers]
        self._layers, self._strays = layers, [np.zeros(0, int) for _ in layers]
        self._simulations = [
            Simulation(layer.cloth, padded(guide(pose)), rate) for layer, guide in zip(layers, self._guides)
        ]
        self._surfaces = [self._mannequin.pose(skin)]
        tree = KDTree(self._surfaces[0].points)
        self._spots = [tree.query(simulation.positions)[1] for simulation in self._simulations]
        for index in range(len(layers) - 1):
            self._surfaces.append(self._with_layer(self._surfaces[-1], index))

    def inspect(self, pose: Pose) -> list[Array]:
        """Each layer's vertices (V, 3) as they are drawn. Any on the wrong side of a limb are noted."""
        cloths, bare = [simulation.positions.copy() for simulation in self._simulations], self._surfaces[0]
        lid = np.full(len(bare.points), HEADROOM)
        for inner in reversed(range(len(cloths) - 1)):
            model, obstacle = self._simulations[inner].model, self._mannequin.obstacle
            lower_lid(obstacle, bare, cloths[inner + 1], self._spots[inner + 1], lid)
            press_down(obstacle, bare, cloths[inner], self._spots[inner], lid, model.edges, model.rest)
        for index, (layer, cloth) in enumerate(zip(self._layers, cloths)):
            found = [tube.strays(pose.joints, cloth, self._simulations[index].guide) for tube in layer.tubes]
            self._strays[index] = np.concatenate([np.zeros(0, int), *found])
        return [cloth[:, :3] for cloth in cloths]

    def tangled(self) -> bool:
        """Whether the last inspection found cloth on the wrong side of a limb."""
        return any(map(len, self._strays))

    def settle(self, pose: Pose, skin: Array, rate: float) -> None:
        """Hold a pose until every layer sleeps."""
        for seconds in np.arange(0, _SETTLING, 1 / rate):
            # Overlaps are undone first. Then damping grows, so that whatever still trembles is stopped too.
            recovery = 0.1 * max(1 - seconds / _DRESSING, 0) ** 2 + RECOVERY
            self.step(pose, skin, calm=3 + (seconds / 1.5) ** 4, recovery=recovery)
            if seconds > _DRESSING and all(simulation.asleep for simulation in self._simulations):
                break

    def wake(self) -> None:
        for simulation in self._simulations:
            simulation.quiet = 0.0

    def set_rate(self, rate: float) -> None:
        for simulation in self._simulations:
            simulation.set_rate(rate)

    def launch(self, start: Pose, end: Pose, fps: float) -> None:
        """Give the cloth the body's speed, so that a take which opens in mid-stride does not jerk it."""
        for simulation, guide in zip(self._simulations, self._guides, strict=True):
            simulation.velocities[:] = padded(guide(end) - guide(start)) * fps

    def step(self, pose: Pose, skin: Array, calm: float = 0, recovery: float = RECOVERY) -> None:
        """Advance by one frame. While the cloth is calmed, the floor gives way to a body that is below it."""
        floor = min(skin[:, 2].min(), 0.0) if calm else 0.0
        surface = self._mannequin.pose(skin)
        for index, simulation in enumerate(self._simulations):
            if index:
                surface = self._with_layer(surface, index - 1)
            sweep = Sweep(self._mannequin.obstacle, self._surfaces[index], surface, self._layers[index].roles)
            guide = padded(self._guides[index](pose))
            height, strays = floor + LAYER_GAP * index, self._strays[index]
            simulation.step(guide, sweep, floor=height, calm=calm, recovery=recovery, strays=strays)
            self._surfaces[index] = surface

    def _with_layer(self, surface: Surface, index: int) -> Surface:
        """The surface with a layer lying on it, as the next layer finds it."""
        return pile_up(
            self._mannequin.obstacle, surface, self._simulations[index].positions, self._spots[index]
        )
