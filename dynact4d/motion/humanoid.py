"""Finds a human in a tree of joints.

Names differ from tool to tool and may be absent, so shape comes first: a limb is two long, straight bones,
and a human has two matching pairs of them. Names break ties, tell left from right, and join up
limbs that the hierarchy leaves in pieces.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from dynact4d.base.errors import InputError, unknown_name
from dynact4d.motion.joint_tree import JointTree, Limb
from dynact4d.motion.readers.capture import Transforms
from dynact4d.motion.rotations import dot, length, unit
from dynact4d.motion.trunk import find_trunk

LEG_JOINTS = ("hip", "knee", "ankle")
ARM_JOINTS = ("shoulder", "elbow", "wrist")
_MOST_LIMBS = 120
_MOST_TWINS = 12


@dataclass(frozen=True)
class Humanoid:
    """Which of a file's joints stands for each of SMPL's.

    Attributes:
        joints: The file's joint by SMPL's name. Feet (the balls) are there only if the file has them, and
            hands never: fingers are not played.
        hinges: The joints that turn with the left and right thigh, and then upper arm.
        mirrored: The side named left is on the body's right, as in a file with left-handed axes.
    """

    joints: dict[str, int]
    hinges: list[int]
    mirrored: bool


def find_humanoid(
    names: list[str], parents: list[int], world: Transforms, overrides: Mapping[str, str]
) -> Humanoid:
    """Identify joints from their `world` transforms in frames spread over the clip.

    `overrides` gives the file's name for any of SMPL's joints.
    """
    index = {name.rpartition(":")[2]: joint for joint, name in enumerate(names)}
    index |= {name: joint for joint, name in enumerate(names)}
    for name in overrides.values():
        if name not in index:
            raise InputError(unknown_name("joint", name, names))
    given = {role: index[name] for role, name in overrides.items()}
    tree = JointTree(names, parents, world, given)
    legs, arms = _limbs_of(given, LEG_JOINTS), _limbs_of(given, ARM_JOINTS)
    if not (legs and arms):
        legs, arms = _find_limbs(tree)
        legs, arms = _mended(tree, legs, LEG_JOINTS), _mended(tree, arms, ARM_JOINTS)
    if not (legs and arms):
        raise InputError(
            f"its {len(names)} joints do not make two arms and two legs, so it is not a humanoid. "
            "If it is one, name its hips, knees, ankles, shoulders, elbows and wrists with `joints`"
        )
    legs, arms, mirrored = _left_first(tree, legs, arms)
    joints = {
        f"{side}_{role}": joint
        for limbs, roles in ((legs, LEG_JOINTS), (arms, ARM_JOINTS))
        for side, limb in zip(("left", "right"), limbs, strict=True)
        for role, joint in zip(roles, limb, strict=True)
    } | given
    # Where twist joints split a thigh or an upper arm, the last of them carries the hinge.
    hinges = [
        parents[middle] if top in tree.lines[middle] else top
        for top, middle, _ in _limbs_of(joints, LEG_JOINTS) + _limbs_of(joints, ARM_JOINTS)
    ]
    return Humanoid(find_trunk(tree, joints) | _find_feet(tree, joints) | joints, hinges, mirrored)


def _limbs_of(given: dict[str, int], roles: tuple[str, ...]) -> list[Limb]:
    try:
        return [
            (given[f"{s}_{roles[0]}"], given[f"{s}_{roles[1]}"], given[f"{s}_{roles[2]}"])
            for s in ("left", "right")
        ]
    except KeyError:
        return []


def _find_limbs(tree: JointTree) -> tuple[list[Limb], list[Limb]]:
    """The legs and the arms, or none."""
    bones = [tree.bones(joint) for joint in range(len(tree.names))]
    best: dict[int, tuple[float, float, Limb]] = {}  # by middle joint: the score, the length, the limb
    for end, middles in enumerate(bones):
        for middle, lower in middles.items():
            for top, upper in bones[middle].items():
                if size := _limb_score(upper, lower):
                    limb = (top, middle, end)
                    named = max(tree.limb_evidence(limb, roles) for roles in (LEG_JOINTS, ARM_JOINTS))
                    # Of joints in one place, the last carries the whole rotation.
                    depth = 1 + 1e-4 * sum(len(tree.lines[joint]) for joint in limb)
                    score = size * (1 + named) * depth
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
    return [], []


def _limb_score(upper: float, lower: float) -> float:
    """Limbs are long, and their two bones alike. It is 0 for two that make no limb."""
    return min(upper, lower) - 0.25 * abs(upper - lower) if 0.4 * lower < upper < 2.5 * lower else 0.0


def _mended(tree: JointTree, limbs: list[Limb], roles: tuple[str, ...]) -> list[Limb]:
    """A pair of limbs, or else the pair that the names give, if the hierarchy has that one in pieces.

    Feet that were animated by inverse kinematics hang from the root, and some exports have no hierarchy.
    """
    if limbs and all(tree.limb_evidence(limb, roles) >= len(roles) for limb in limbs):
        return limbs
    best, named = 0.0, limbs
    for pairs in product(*(tree.twins(role)[:_MOST_TWINS] for role in roles)):
        bones = length(np.diff(tree.positions[:, pairs], axis=1))
        upper, lower = bones.mean(axis=(0, 2))
        rigid = (bones.min(axis=0) / (bones.max(axis=0) + 1e-12)).min()
        if rigid > 0.75 and (score := _limb_score(upper, lower) * rigid**4) > best:
            best, named = score, list(zip(*pairs, strict=True))
    return limbs if limbs and set(named[0]) <= set(tree.lines[named[0][2]]) else named


def _could_pair(tree: JointTree, one: Limb, other: Limb, size: float) -> bool:
    """Whether two limbs hang alike from a joint between them."""
    fork = tree.fork(one[0], other[0])
    if fork < 0 or tree.related(one[0], other[0]):
        return False
    lopsided = abs(tree.distance(fork, one[0]) - tree.distance(fork, other[0]))
    return lopsided < 0.15 * size and 0.02 * size < tree.distance(one[0], other[0]) < 1.5 * size


def _share_a_trunk(tree: JointTree, first: list[Limb], second: list[Limb], size: float) -> bool:
    """Whether two pairs of limbs are one body's legs and arms, and not, say, the legs of two."""
    if any(tree.related(one[0], other[0]) for one in first for other in second):
        return False
    tops = [tree.positions[:, [limb[0] for limb in limbs]].mean(axis=1) for limbs in (first, second)]
    alike = _leg_likeness(tree, first)[0] * _leg_likeness(tree, second)[0] > 0
    return not alike and length(tops[0] - tops[1]).max() < 1.6 * size


def _leg_likeness(tree: JointTree, limbs: list[Limb]) -> tuple[float, int, float]:
    """Legs are named so, or branch off nearer the root, or are longer."""
    named = sum(tree.limb_evidence(limb, LEG_JOINTS) - tree.limb_evidence(limb, ARM_JOINTS) for limb in limbs)
    top, middle, end = limbs[0]
    depth = len(tree.lines[tree.fork(top, limbs[1][0])])
    return named, -depth, tree.distance(top, middle) + tree.distance(middle, end)


def _left_first(tree: JointTree, legs: list[Limb], arms: list[Limb]) -> tuple[list[Limb], list[Limb], bool]:
    """Both pairs with the left limb first, and whether the file's axes are left-handed."""
    hips, knees, ankles = (tree.positions[:, list(pair)] for pair in zip(*legs, strict=True))
    left = unit(hips[:, 0] - hips[:, 1])
    if dot(tree.positions[:, arms[0][0]] - tree.positions[:, arms[1][0]], left).mean() < 0:
        arms = arms[::-1]
    # Knees bend backwards and toes point forwards, which tells the front from the back.
    shins = unit(ankles - knees)
    toes = tree.positions[:, [tree.farthest(leg[2], tree.below(leg[2])) for leg in legs]]
    bends = np.cross(unit(knees - hips), shins) + 0.5 * np.cross(unit(toes - ankles), shins)
    by_shape = float(dot(bends, left[:, None]).mean())
    by_name = _named_side(tree, legs + arms)
    if (by_name or by_shape) < 0:
        legs, arms = legs[::-1], arms[::-1]
    return legs, arms, by_name * by_shape < -0.1


def _named_side(tree: JointTree, limbs: list[Limb]) -> int:
    """1 if the names say that the first leg and arm are the left ones, -1 if the right, or else 0."""
    for name, joint in tree.given.items():
        for index, limb in enumerate(limbs):
            if joint in limb and name.startswith(("left", "right")):
                return 1 if name.startswith("left") == (index % 2 == 0) else -1
    return {2: 1, -2: -1}.get(tree.side(limbs[0][1]) - tree.side(limbs[1][1]), 0)


def _find_feet(tree: JointTree, joints: dict[str, int]) -> dict[str, int]:
    """The ball of each foot: on the way to its tip, the joint at the likeliest distance from the ankle."""
    feet = {}
    for side in ("left", "right"):
        ankle = joints[f"{side}_ankle"]
        tip = tree.farthest(ankle, tree.below(ankle))
        usual = 0.35 * tree.distance(joints[f"{side}_knee"], ankle)
        misses = {j: abs(tree.distance(ankle, j) - usual) for j in tree.lines[tip][len(tree.lines[ankle]) :]}
        if misses and min(misses.values()) < 0.7 * usual:
            feet[f"{side}_foot"] = min(misses, key=misses.__getitem__)
    return feet
