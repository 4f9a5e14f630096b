"""SMPL's 24 joints and their skin weights on the MakeHuman mesh, and the relaxed pose of its fingers."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from dynact4d.actors.makehuman import template
from dynact4d.base.arrays import Array
from dynact4d.geometry.easing import ramp
from dynact4d.geometry.joints import JOINT_NAMES

# Each of SMPL's joints as a mix of MakeHuman's joint markers. A "*" stands for the side, l or r.
_JOINTS = {
    "pelvis": {"pelvis": 0.82, "spine-3": 0.18},
    "hip": {"*-upper-leg": 0.55, "pelvis": 0.33, "*-knee": 0.12},
    "spine1": {"spine-3": 0.38, "spine-4": 0.5, "spine-1": 0.12},
    "spine2": {"spine-2": 0.3, "spine-1": 0.5, "spine-4": 0.2},
    "spine3": {"spine-2": 0.35, "spine-1": 0.65},
    "knee": {"*-knee": 0.95, "*-ankle": 0.05},
    "ankle": {"*-ankle": 1.0},
    "foot": {"*-foot-1": 0.9, "*-ankle": 0.1},
    "neck": {"neck": 0.92, "spine-1": 0.08},
    "collar": {"*-shoulder": 0.45, "*-clavicle": 0.15, "neck": 0.15, "spine-1": 0.25},
    "head": {"head": 0.3, "mouth": 0.15, "jaw": 0.17, "neck": 0.38},
    "shoulder": {"*-shoulder": 1.0},
    "elbow": {"*-elbow": 1.0},
    "wrist": {"*-hand": 1.0},
    "hand": {"*-finger-3-1": 0.85, "*-hand": 0.15},
}
# Which joints take over the weights of MakeHuman's bones, by how the bone's name starts. The head takes
# the bones not listed, which are the face's.
_BONES = {
    ("root", "pelvis", "spine05"): {"pelvis": 1.0},
    ("spine04",): {"pelvis": 0.6, "spine1": 0.4},
    ("spine03",): {"spine1": 0.9, "spine2": 0.1},
    ("spine02",): {"spine1": 0.15, "spine2": 0.55, "spine3": 0.3},
    ("spine01", "breast"): {"spine3": 1.0},
    ("neck01",): {"neck": 0.8, "spine3": 0.2},
    ("neck02",): {"neck": 0.8, "head": 0.2},
    ("neck03",): {"neck": 0.3, "head": 0.7},
    ("clavicle", "shoulder"): {"collar": 1.0},
    ("upperarm",): {"shoulder": 1.0},
    ("lowerarm",): {"elbow": 1.0},
    ("wrist", "metacarpal", "finger1"): {"wrist": 1.0},
    ("finger2", "finger3", "finger4", "finger5"): {"hand": 1.0},
    ("upperleg",): {"hip": 1.0},
    ("lowerleg",): {"knee": 1.0},
    ("foot", "toe"): {"ankle": 1.0},
}
# Degrees that each finger's three joints bend in a hand at rest, from the index to the little finger.
_CURL = {2: (8, 20, 10), 3: (12, 26, 12), 4: (15, 30, 14), 5: (18, 30, 14)}


def marker(vertices: Array, name: str) -> Array:
    """The centre (3,) of one of MakeHuman's joint markers, such as "l-eye", on a shaped base mesh."""
    return vertices[template().groups[f"joint-{name}"]].mean(axis=0)


def locate_joints(vertices: Array) -> Array:
    """SMPL's joints (24, 3) in a shaped base mesh (19158, 3)."""
    return np.array(
        [
            sum(
                share * marker(vertices, name.replace("*", joint[0]))
                for name, share in _JOINTS[joint.rpartition("_")[2]].items()
            )
            for joint in JOINT_NAMES
        ]
    )


@cache
def skin_weights() -> Array:
    """Weights (19158, 24) of the base mesh, helpers included; each row sums to 1."""
    weights = np.zeros((len(template().vertices), len(JOINT_NAMES)))
    for bone, (vertices, amounts) in template().bones.items():
        heirs = next((heirs for starts, heirs in _BONES.items() if bone.startswith(starts)), {"head": 1.0})
        for joint, share in heirs.items():
            side = "" if joint in JOINT_NAMES else "left_" if bone.endswith(".L") else "right_"
            weights[vertices, JOINT_NAMES.index(side + joint)] += share * amounts
    # A shod foot bends just behind the ball, so that the sole never dips through the floor, and
    # creases further forward on top.
    _, back, up = (template().vertices - marker(template().vertices, "l-foot-1")).T
    toes = ramp(back + 0.8 * np.maximum(up, 0), 0.045, 0.005)
    for side in ("left", "right"):
        ankle, foot = JOINT_NAMES.index(f"{side}_ankle"), JOINT_NAMES.index(f"{side}_foot")
        weights[:, foot] = toes * weights[:, ankle]
        weights[:, ankle] -= weights[:, foot]
    weights[weights < 0.01] = 0
    weights[~weights.any(axis=1), 0] = 1
    return weights / weights.sum(axis=1, keepdims=True)


def rigid_weights(joint: str, count: int) -> Array:
    """Weights (count, 24) that fix vertices to one joint."""
    return np.eye(len(JOINT_NAMES))[np.full(count, JOINT_NAMES.index(joint))]


def relax_hands(vertices: Array) -> Array:
    """A shaped base mesh (19158, 3) with its splayed, straight fingers drawn together and gently curled."""
    relaxed = vertices.copy()
    for side, handedness in (("l", 1), ("r", -1)):
        knuckles = {
            f: [marker(vertices, f"{side}-finger-{f}-{k}") for k in (1, 2, 3, 4)] for f in range(1, 6)
        }
        across = handedness * (knuckles[5][0] - knuckles[2][0])
        across /= np.linalg.norm(across)
        for finger, points in knuckles.items():
            # The thumb closes on the index finger, and the fingers on the middle one.
            towards = knuckles[2][2] - points[0] if finger == 1 else knuckles[3][3] - knuckles[3][0]
            gather = Rotation.align_vectors(towards, points[3] - points[0])[0] ** (
                0.4 if finger == 1 else 0.6
            )
            turn, position = gather, points[0]
            for k, degrees in enumerate(_CURL.get(finger, (0, 0, 0))):
                turn = Rotation.from_rotvec(np.radians(degrees) * across) * turn
                moved, amounts = template().bones[f"finger{finger}-{k + 1}.{side.upper()}"]
                posed = turn.apply(vertices[moved] - points[k]) + position
                relaxed[moved] += amounts[:, None] * (posed - vertices[moved])
                position = position + turn.apply(points[k + 1] - points[k])
    return relaxed
