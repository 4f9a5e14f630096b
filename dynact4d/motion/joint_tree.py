"""A file's joints, with what their names, their hierarchy and their movement say about them."""

import re

import numpy as np

from dynact4d.motion.readers.capture import Transforms
from dynact4d.motion.rotations import length

_WORDS = {
    "hip": r"up(per)?leg|legupper|thigh|femur|hip(?!s|joint)|足$",
    "knee": r"knee|shin|calf|tibia|low(er)?leg|leglower|(left|right)leg|ひざ",
    "ankle": r"foot|ankle|足首",
    "shoulder": r"up(per)?arm|armupper|humerus|shldr|shoulder|(left|right)arm|腕$",
    "elbow": r"elbow|forearm|low(er)?arm|armlower|radius|ひじ",
    "wrist": r"hand|wrist|手首",
    "head": r"(?<!fore)head|頭",
    "neck": r"neck|^首",
}
_ACCESSORY = re.compile(r"thumb|index|middle|ring|pinky|finger|twist|roll|forefoot|top|nub|(?<!b)end|tip")
# An animator's controls copy the limbs, and those not in use stand still.
_CONTROL = re.compile(r"(?<![a-z])(ik|fk|mch|ctrl|tweak|vis)(?![a-z])")
_SIDE = re.compile(r"left|right|[lr左右]")
_STRAIGHT = 0.985  # of a bone split by twist joints: the distance between its ends over its length

Limb = tuple[int, int, int]


class JointTree:
    """Joints with their `world` transforms in some frames, and what the manifest says they are."""

    def __init__(
        self, names: list[str], parents: list[int], world: Transforms, given: dict[str, int]
    ) -> None:
        self.names = [name.rpartition(":")[2].lower() for name in names]
        self.parents, self.given = parents, given
        self.axes, self.positions = world
        positions = self.positions
        self.lines: list[list[int]] = []  # each joint's line of descent, from its root to itself
        self.along = np.zeros(positions.shape[:2])
        for joint, parent in enumerate(parents):
            self.lines.append([joint] if parent < 0 else [*self.lines[parent], joint])
            if parent >= 0:
                self.along[:, joint] = self.along[:, parent] + length(
                    positions[:, joint] - positions[:, parent]
                )

    def evidence(self, joint: int, role: str) -> float:
        """How much speaks for a joint having a role, such as "knee"."""
        if any(name.endswith(role) and index == joint for name, index in self.given.items()):
            return 10.0
        letters = re.sub(r"[\W\d_]", "", self.names[joint])
        named = re.search(_WORDS[role], letters) and not _ACCESSORY.search(letters)
        return float(bool(named) and not self.is_control(joint))

    def is_control(self, joint: int) -> bool:
        return bool(_CONTROL.search(self.names[joint]))

    def limb_evidence(self, limb: Limb, roles: tuple[str, ...]) -> float:
        return sum(self.evidence(joint, role) for joint, role in zip(limb, roles, strict=True))

    def distance(self, a: int, b: int) -> float:
        return float(length(self.positions[:, a] - self.positions[:, b]).mean())

    def fork(self, a: int, b: int) -> int:
        """The nearest joint above both, or -1."""
        return max(set(self.lines[a]) & set(self.lines[b]), default=-1)

    def related(self, a: int, b: int) -> bool:
        return a in self.lines[b] or b in self.lines[a]

    def below(self, joint: int) -> list[int]:
        return [other for other, line in enumerate(self.lines) if joint in line[:-1]]

    def bones(self, joint: int) -> dict[int, float]:
        """The joints above this one that a straight, rigid bone leads down from, with its length."""
        above = self.lines[joint][:-1][-8:]
        direct = length(self.positions[:, above] - self.positions[:, [joint]])
        path = self.along[:, [joint]] - self.along[:, above]
        sound = (direct > _STRAIGHT * path).all(axis=0) & (direct.min(axis=0) > 0.75 * direct.max(axis=0))
        return {
            top: float(span) for top, span, ok in zip(above, direct.mean(axis=0), sound, strict=True) if ok
        }

    def farthest(self, origin: int, joints: list[int]) -> int:
        return max(joints, key=lambda joint: self.distance(origin, joint), default=origin)

    def twins(self, role: str) -> list[list[int]]:
        """The pairs of joints, left and right, that are named for a role."""
        namesakes: dict[str, list[int]] = {}
        for joint, name in enumerate(self.names):
            if self.evidence(joint, role):
                namesakes.setdefault(_SIDE.sub("", name), []).append(joint)
        pairs = [[max(joints, key=self.side), min(joints, key=self.side)] for joints in namesakes.values()]
        return [pair for pair in pairs if pair[0] != pair[1]]

    def side(self, joint: int) -> int:
        """A number that is 2 more for a joint on the left than for its twin: lTibia has an l for an r."""
        name = self.names[joint]
        return name.count("l") + name.count("左") - name.count("r") - name.count("右")
