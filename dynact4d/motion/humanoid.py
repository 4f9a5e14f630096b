"""Finds a human in a tree of joints.

Names differ from tool to tool and may be absent, so shape comes first: a limb is two long, straight bones,
and a human has two matching pairs of them. Names only break ties and tell left from right.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.motion.rotations import dot, length, unit

LEG_JOINTS = ("hip", "knee", "ankle")
ARM_JOINTS = ("shoulder", "elbow", "wrist")
_WORDS = {
    "hip": r"up(per)?leg|legupper|thigh|femur|hip(?!s|joint)",
    "knee": r"knee|shin|calf|tibia|low(er)?leg|leglower|(left|right)leg",
    "ankle": r"foot|ankle",
    "shoulder": r"up(per)?arm|armupper|humerus|shldr|shoulder|(left|right)arm",
    "elbow": r"elbow|forearm|low(er)?arm|armlower|radius",
    "wrist": r"hand|wrist",
    "head": r"head",
    "neck": r"neck",
}
_ACCESSORY = re.compile(r"thumb|index|middle|ring|pinky|finger|twist|roll|forefoot|top|nub|(?<!b)end|tip")
_STRAIGHT = 0.985  # of a bone split by twist joints: the distance between its ends over its length
_MOST_LIMBS = 120

Limb = tuple[int, int, int]


@dataclass(frozen=True)
class Humanoid:
    """Which of a file's joints stands for each of SMPL's.

    Attributes:
        joints: The file's joint by SMPL's name. Feet (the balls) are there only if the file has them, and
            hands never: fingers are not played.
        mirrored: The side named left is on the body's right, as in a file with left-handed axes.
    """

    joints: dict[str, int]
    mirrored: bool

    def pair(self, name: str) -> list[int]:
        """The left and the right joint, such as of "knee"."""
        return [self.joints[f"left_{name}"], self.joints[f"right_{name}"]]


class _Tree:
    """Joints with their positions (N, J, 3) in some frames, and what the manifest says they are."""

    def __init__(self, names: list[str], parents: list[int], positions: Array, given: dict[str, int]) -> None:
        self.names = [name.rpartition(":")[2].lower() for name in names]
        self.parents, self.positions, self.given = parents, positions, given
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
        letters = re.sub(r"[^a-z]", "", self.names[joint])
        return float(bool(re.search(_WORDS[role], letters)) and not _ACCESSORY.search(letters))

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


def find_humanoid(
    names: list[str], parents: list[int], positions: Array, overrides: Mapping[str, str]
) -> Humanoid:
    """Identify joints from their world `positions` (N, J, 3) in frames spread over the clip.

    `overrides` gives the file's name for any of SMPL's joints.
    """
    index = {name.rpartition(":")[2]: joint for joint, name in enumerate(names)}
    index |= {name: joint for joint, name in enumerate(names)}
    for name in overrides.values():
        if name not in index:
            raise InputError(unknown_name("joint", name, names))
    given = {role: index[name] for role, name in overrides.items()}
    tree = _Tree(names, parents, positions, given)
    legs, arms = _named_limbs(given, LEG_JOINTS), _named_limbs(given, ARM_JOINTS)
    if not (legs and arms):
        legs, arms = _find_limbs(tree)
    legs, arms, mirrored = _left_first(tree, legs, arms)
    joints = {
        f"{side}_{role}": joint
        for limbs, roles in ((legs, LEG_JOINTS), (arms, ARM_JOINTS))
        for side, limb in zip(("left", "right"), limbs, strict=True)
        for role, joint in zip(roles, limb, strict=True)
    } | given
    return Humanoid(_find_trunk(tree, joints) | _find_feet(tree, joints) | joints, mirrored)


def _named_limbs(given: dict[str, int], roles: tuple[str, ...]) -> list[Limb]:
    try:
        return [
            (given[f"{s}_{roles[0]}"], given[f"{s}_{roles[1]}"], given[f"{s}_{roles[2]}"])
            for s in ("left", "right")
        ]
    except KeyError:
        return []


def _find_limbs(tree: _Tree) -> tuple[list[Limb], list[Limb]]:
    """The legs and the arms."""
    bones = [tree.bones(joint) for joint in range(len(tree.names))]
    best: dict[int, tuple[float, float, Limb]] = {}  # by middle joint: the score, the length, the limb
    for end, middles in enumerate(bones):
        for middle, lower in middles.items():
            for top, upper in bones[middle].items():
                if 0.4 < upper / lower < 2.5:
                    limb = (top, middle, end)
                    named = max(tree.limb_evidence(limb, roles) for roles in (LEG_JOINTS, ARM_JOINTS))
                    # Of joints in one place, the last carries the whole rotation.
                    depth = 1 + 1e-4 * sum(len(tree.lines[joint]) for joint in limb)
                    score = (min(upper, lower) - 0.25 * abs(upper - lower)) * (1 + named) * depth
                    best[middle] = max(best.get(middle, (0.0, 0.0, limb)), (score, upper + lower, limb))
    pairs = [
        (min(one[0], other[0]) + 0.01 * max(one[0], other[0]), one[1], [one[2], other[2]])
        for one, other in combinations(sorted(best.values(), reverse=True)[:_MOST_LIMBS], 2)
        if 0.8 < one[1] / other[1] < 1.25 and _could_pair(tree, one[2], other[2], one[1])
    ]
    pairs.sort(reverse=True)
    for _, size, second in pairs[1:]:
        _, first_size, first = pairs[0]
        if 0.3 < size / first_size < 3 and _share_a_trunk(tree, first, second, max(size, first_size)):
            legs, arms = sorted((first, second), key=lambda limbs: _leg_likeness(tree, limbs), reverse=True)
            return legs, arms
    raise InputError(
        f"its {len(tree.names)} joints do not make two arms and two legs, so it is not a humanoid. "
        "If it is one, name its hips, knees, ankles, shoulders, elbows and wrists with `joints`"
    )


def _could_pair(tree: _Tree, one: Limb, other: Limb, size: float) -> bool:
    """Whether two limbs hang alike from a joint between them."""
    fork = tree.fork(one[0], other[0])
    if fork < 0 or tree.related(one[0], other[0]):
        return False
    lopsided = abs(tree.distance(fork, one[0]) - tree.distance(fork, other[0]))
    return lopsided < 0.15 * size and 0.02 * size < tree.distance(one[0], other[0]) < 1.5 * size


def _share_a_trunk(tree: _Tree, first: list[Limb], second: list[Limb], size: float) -> bool:
    """Whether two pairs of limbs are one body's legs and arms, and not, say, the legs of two."""
    if any(tree.related(one[0], other[0]) for one in first for other in second):
        return False
    tops = [tree.positions[:, [limb[0] for limb in limbs]].mean(axis=1) for limbs in (first, second)]
    alike = _leg_likeness(tree, first)[0] * _leg_likeness(tree, second)[0] > 0
    return not alike and length(tops[0] - tops[1]).max() < 1.6 * size


def _leg_likeness(tree: _Tree, limbs: list[Limb]) -> tuple[float, int, float]:
    """Legs are named so, or branch off nearer the root, or are longer."""
    named = sum(tree.limb_evidence(limb, LEG_JOINTS) - tree.limb_evidence(limb, ARM_JOINTS) for limb in limbs)
    top, middle, end = limbs[0]
    depth = len(tree.lines[tree.fork(top, limbs[1][0])])
    return named, -depth, tree.distance(top, middle) + tree.distance(middle, end)


def _left_first(tree: _Tree, legs: list[Limb], arms: list[Limb]) -> tuple[list[Limb], list[Limb], bool]:
    """Both pairs with the left limb first, and whether the file's axes are left-handed."""
    hips, knees, ankles = (tree.positions[:, list(pair)] for pair in zip(*legs, strict=True))
    left = unit(hips[:, 0] - hips[:, 1])
    if dot(tree.positions[:, arms[0][0]] - tree.positions[:, arms[1][0]], left).mean() < 0:
        arms = arms[::-1]
    # Knees bend backwards and toes point forwards, which tells the front from the back.
    shins = unit(ankles - knees)
    toes = tree.positions[:, [_farthest(tree, leg[2], tree.below(leg[2])) for leg in legs]]
    bends = np.cross(unit(knees - hips), shins) + 0.5 * np.cross(unit(toes - ankles), shins)
    by_shape = float(dot(bends, left[:, None]).mean())
    by_name = _named_side(tree, legs + arms)
    if (by_name or by_shape) < 0:
        legs, arms = legs[::-1], arms[::-1]
    return legs, arms, by_name * by_shape < -0.1


def _named_side(tree: _Tree, limbs: list[Limb]) -> int:
    """1 if the names say that the first leg and arm are the left ones, -1 if the right, or else 0."""
    for name, joint in tree.given.items():
        for index, limb in enumerate(limbs):
            if joint in limb and name.startswith(("left", "right")):
                return 1 if name.startswith("left") == (index % 2 == 0) else -1
    # The two sides' names differ by an l for an r: LeftLeg and RightLeg, ltibia and rtibia.
    first, second = (tree.names[limb[1]].count("l") - tree.names[limb[1]].count("r") for limb in limbs[:2])
    return {2: 1, -2: -1}.get(first - second, 0)


def _farthest(tree: _Tree, origin: int, joints: list[int]) -> int:
    return max(joints, key=lambda joint: tree.distance(origin, joint), default=origin)


def _find_feet(tree: _Tree, joints: dict[str, int]) -> dict[str, int]:
    """The ball of each foot: on the way to its tip, the joint at the likeliest distance from the ankle."""
    feet = {}
    for side in ("left", "right"):
        ankle = joints[f"{side}_ankle"]
        tip = _farthest(tree, ankle, tree.below(ankle))
        usual = 0.35 * tree.distance(joints[f"{side}_knee"], ankle)
        misses = {j: abs(tree.distance(ankle, j) - usual) for j in tree.lines[tip][len(tree.lines[ankle]) :]}
        if misses and min(misses.values()) < 0.7 * usual:
            feet[f"{side}_foot"] = min(misses, key=misses.__getitem__)
    return feet


def _find_trunk(tree: _Tree, joints: dict[str, int]) -> dict[str, int]:
    """The pelvis, spine, collars, neck and head."""
    pelvis = tree.fork(joints["left_hip"], joints["right_hip"])
    chest = tree.fork(joints["left_shoulder"], joints["right_shoulder"])
    if tree.fork(joints["left_hip"], joints["left_shoulder"]) < 0 or min(pelvis, chest) < 0:
        raise InputError("its arms and legs are not joined in one skeleton")
    tops = [joints[f"{side}_{top}"] for side in ("left", "right") for top in ("hip", "shoulder")]
    above = [joint for joint in tree.below(chest) if not any(tree.related(joint, top) for top in tops)]
    named = [joint for joint in above if tree.evidence(joint, "head")]
    if named:
        head = named[0]
    else:
        line = tree.lines[_farthest(tree, pelvis, above) if above else chest][len(tree.lines[chest]) :]
        head = [chest, *line][:3][-1]
    neck = chest if head == chest else tree.parents[head]
    if tree.evidence(chest, "neck"):  # 3ds Max hangs the collars from the neck
        chest = max(tree.parents[chest], 0)
    spine = tree.lines[chest][len(tree.lines[tree.fork(pelvis, chest)]) :] or [chest]
    trunk = dict(
        zip(
            JOINT_NAMES[0:16:3],
            (pelvis, spine[0], spine[(len(spine) - 1) // 2], chest, neck, head),
            strict=True,
        )
    )
    for side in ("left", "right"):
        collar = tree.parents[joints[f"{side}_shoulder"]]
        trunk[f"{side}_collar"] = chest if collar in tree.lines[head] else collar
    return trunk
