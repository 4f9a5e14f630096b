"""Finds the trunk of a human whose limbs are known: by the hierarchy, or by place where that misleads."""

from dynact4d.base.arrays import Array
from dynact4d.motion.joint_tree import JointTree
from dynact4d.motion.rotations import dot, inverse, length, tidy, turn

# Places along the trunk, from 0 between the hips to 1 between the shoulders.
_SPINE = {"pelvis": 0.0, "spine1": 0.35, "spine2": 0.58, "spine3": 0.78}
_HEAD = 1.38


class _Trunk:
    """The line from the hips to the shoulders, in each frame. Distances are in its lengths."""

    def __init__(self, tree: JointTree, hips: list[int], shoulders: list[int]) -> None:
        self._tree = tree
        self._base = tree.positions[:, hips].mean(axis=1)
        self._up = tree.positions[:, shoulders].mean(axis=1) - self._base
        self._size = max(float(length(self._up).mean()), 1e-12)

    def distances(self, place: float) -> Array:
        """Each joint's mean distance (J,) from a place."""
        return length(self._offsets(place)).mean(axis=0) / self._size

    def height(self, joint: int) -> float:
        """A joint's mean place."""
        return float(dot(self._tree.positions[:, joint] - self._base, self._up).mean()) / self._size**2

    def carrier(self, place: float, joints: list[int]) -> int:
        """Which of the joints is near a place and moves most as it does."""
        local = turn(inverse(tidy(self._tree.axes[:, joints])), self._offsets(place)[:, joints])
        return joints[(self.distances(place)[joints] + 3 * length(local.std(axis=0)) / self._size).argmin()]

    def _offsets(self, place: float) -> Array:
        return self._tree.positions - (self._base + place * self._up)[:, None]


def find_trunk(tree: JointTree, limbs: dict[str, int]) -> dict[str, int]:
    """The pelvis, spine, collars, neck and head, by SMPL's names as the `limbs` are."""
    hips, shoulders = ([limbs[f"{side}_{top}"] for side in ("left", "right")] for top in ("hip", "shoulder"))
    trunk, tops = _Trunk(tree, hips, shoulders), {*hips, *shoulders, *limbs.values()}
    inner = [joint for joint, line in enumerate(tree.lines) if tops.isdisjoint(line)]
    inner = [joint for joint in inner if not tree.is_control(joint)] or inner or hips
    pelvis, chest = tree.fork(*hips), tree.fork(*shoulders)
    if chest >= 0 and (tree.evidence(chest, "neck") or trunk.height(chest) > 1.1):
        chest = tree.parents[chest]  # 3ds Max hangs the collars from the neck
    if pelvis < 0 or trunk.distances(0)[pelvis] > 0.7:
        pelvis = trunk.carrier(_SPINE["pelvis"], inner)
    if chest < 0 or trunk.distances(1)[chest] > 0.8:
        found = {name: trunk.carrier(place, inner) for name, place in _SPINE.items()}
        chest = found["spine3"]
    else:
        spine = tree.lines[chest][len(set(tree.lines[pelvis]) & set(tree.lines[chest])) :] or [chest]
        found = {"spine1": spine[0], "spine2": spine[(len(spine) - 1) // 2], "spine3": chest}

    free = [joint for joint in inner if not any(joint in tree.lines[top] for top in tops)]
    misses = trunk.distances(_HEAD)
    named = [
        joint
        for joint in free
        if tree.evidence(joint, "head") and (chest in tree.lines[joint] or misses[joint] < 0.5)
    ]
    nearest = min([chest, *(joint for joint in free if misses[joint] < 0.4)], key=misses.__getitem__)
    head = named[0] if named else nearest
    found |= {
        "pelvis": pelvis,
        "head": head,
        "neck": tree.parents[head] if chest in tree.lines[head][:-1] else chest,
    }
    for side, shoulder in zip(("left", "right"), shoulders, strict=True):
        collar = tree.parents[shoulder]
        own = collar >= 0 and collar not in tree.lines[head] and trunk.distances(1)[collar] < 0.5
        found[f"{side}_collar"] = collar if own else chest
    return found
