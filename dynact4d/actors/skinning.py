"""Skinning that keeps a limb's girth when it twists, and does not bulge when it bends.

Each vertex turns by the blend of its joints' quaternions about a centre inside the limb, and that centre
follows linear blend skinning. This is the scheme of Le and Hodgins (2016), with the nearest points of the
bones as centres. Where a vertex has one joint, the result is that joint's rigid motion.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from dynact4d.base.arrays import Array
from dynact4d.base.jit import kernel
from dynact4d.geometry.joints import JOINT_NAMES, PARENTS, Pose, Rig

_COUNT = len(JOINT_NAMES)
_PARENTS = np.array(PARENTS)
_ELBOWS = np.array([JOINT_NAMES.index(f"{side}_elbow") for side in ("left", "right")])
_WRISTS = np.array([JOINT_NAMES.index(f"{side}_wrist") for side in ("left", "right")])
# The joint at the far end of each bone. The pelvis leads to the spine; a last joint leads nowhere.
_TIPS = np.array([3] + [next((c for c in range(_COUNT) if PARENTS[c] == j), j) for j in range(1, _COUNT)])
# The middle of each joint's range (xyzw). A quaternion's sign is chosen to lie on its side, so that an arm
# raised through half a turn never flips the blend.
_MID_RANGE = Rotation.from_rotvec(
    [[-1.0 if name.endswith(("shoulder", "hip")) else 0.0, 0.0, 0.0] for name in JOINT_NAMES]
).as_quat()


class Skinner:
    """Vertices (V, 3) at rest, bound once to a rig by weights (V, 24) and then posed many times."""

    def __init__(self, rest: Array, weights: Array, rig: Rig) -> None:
        self._rest = np.ascontiguousarray(rest, float)
        self._joints = np.ascontiguousarray(rig.joints, float)
        bones = rig.joints[_TIPS] - rig.joints
        vertex, joint = np.nonzero(weights)
        share = weights[vertex, joint].astype(float)
        along = np.einsum("nk,nk->n", self._rest[vertex] - rig.joints[joint], bones[joint])
        along = np.clip(along / np.maximum((bones**2).sum(axis=1), 1e-12)[joint], 0, 1)
        nearest = rig.joints[joint] + along[:, None] * bones[joint]
        pull = share / (((nearest - self._rest[vertex]) ** 2).sum(axis=1) + 1e-6) ** 2
        sums = np.column_stack([np.bincount(vertex, pull * nearest[:, axis]) for axis in range(3)])
        self._centres = sums / np.bincount(vertex, pull)[:, None]

        # A forearm winds up along its length: towards the wrist, its weight passes to a bone that twists.
        extended = np.pad(weights.astype(float), ((0, 0), (0, 2)))
        for side, elbow in enumerate(_ELBOWS):
            own = joint == elbow
            extended[vertex[own], _COUNT + side] = share[own] * along[own]
            extended[vertex[own], elbow] = share[own] * (1 - along[own])
        vertex, self._bone = np.nonzero(extended)
        self._share = extended[vertex, self._bone]
        self._starts = np.searchsorted(vertex, np.arange(len(rest) + 1))

    def __call__(self, pose: Pose) -> Array:
        """World positions (V, 3) in a pose."""
        rotations, joints = (np.ascontiguousarray(a, float) for a in (pose.rotations, pose.joints))
        bones = _bone_motions(rotations, joints, self._joints)
        return _blend(self._rest, self._centres, self._starts, self._bone, self._share, bones)


@kernel(inline="always")
def _rotate(
    x: float, y: float, z: float, w: float, a: float, b: float, c: float
) -> tuple[float, float, float]:
    """The vector (a, b, c) turned by the quaternion (x, y, z, w), which need not have unit length."""
    scale = 2 / (x * x + y * y + z * z + w * w)
    u, v, t = scale * (y * c - z * b), scale * (z * a - x * c), scale * (x * b - y * a)
    return a + w * u + y * t - z * v, b + w * v + z * u - x * t, c + w * t + x * v - y * u


@kernel
def _quaternion(m: Array) -> Array:
    """A rotation matrix as a quaternion (xyzw): the largest row of the outer product 4 q q^T, normalised."""
    outer = np.zeros((4, 4))
    outer[3, 3] = 1 + m[0, 0] + m[1, 1] + m[2, 2]
    largest = 3
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        outer[i, i] = 1 + m[i, i] - m[j, j] - m[k, k]
        outer[i, j] = outer[j, i] = m[i, j] + m[j, i]
        outer[i, 3] = outer[3, i] = m[k, j] - m[j, k]
        if outer[i, i] > outer[largest, largest]:
            largest = i
    return outer[largest] / np.sqrt((outer[largest] * outer[largest]).sum())


@kernel
def _product(p: Array, q: Array) -> Array:
    """The quaternion (xyzw) that turns by q and then by p."""
    return np.array(
        [
            p[3] * q[0] + p[0] * q[3] + p[1] * q[2] - p[2] * q[1],
            p[3] * q[1] + p[1] * q[3] + p[2] * q[0] - p[0] * q[2],
            p[3] * q[2] + p[2] * q[3] + p[0] * q[1] - p[1] * q[0],
            p[3] * q[3] - p[0] * q[0] - p[1] * q[1] - p[2] * q[2],
        ]
    )


@kernel
def _bone_motions(rotations: Array, joints: Array, rest_joints: Array) -> Array:
    """(26, 16): each bone's quaternion, then its 3x4 rigid motion by columns. The last two are the twists."""
    bones = np.zeros((_COUNT + 2, 16))
    for bone in range(_COUNT + 2):
        joint = bone if bone < _COUNT else _ELBOWS[bone - _COUNT]
        q = _quaternion(rotations[joint])
        if bone >= _COUNT:
            wrist = _WRISTS[bone - _COUNT]
            local = _product(bones[joint, :4] * np.array([-1.0, -1.0, -1.0, 1.0]), bones[wrist, :4])
            axis = rest_joints[wrist] - rest_joints[joint]
            along = (local[:3] * axis).sum() / (axis * axis).sum()
            twist = np.array([along * axis[0], along * axis[1], along * axis[2], local[3]])
            q = _product(bones[joint, :4], twist / np.sqrt((twist * twist).sum()))
        elif bone > 0 and (q * _product(bones[_PARENTS[bone], :4], _MID_RANGE[bone])).sum() < 0:
            q = -q
        x, y, z, w = q[0], q[1], q[2], q[3]
        moved = _rotate(x, y, z, w, rest_joints[joint, 0], rest_joints[joint, 1], rest_joints[joint, 2])
        for k in range(4):
            bones[bone, k] = q[k]
        for k in range(3):
            column = _rotate(x, y, z, w, 1.0 * (k == 0), 1.0 * (k == 1), 1.0 * (k == 2))
            bones[bone, 4 + 3 * k], bones[bone, 5 + 3 * k], bones[bone, 6 + 3 * k] = column
            bones[bone, 13 + k] = joints[joint, k] - moved[k]
    return bones


@kernel
def _blend(rest: Array, centres: Array, starts: Array, bone: Array, share: Array, bones: Array) -> Array:
    posed = np.zeros_like(rest)
    for vertex in range(len(rest)):
        a, b, c = centres[vertex, 0], centres[vertex, 1], centres[vertex, 2]
        x = y = z = w = px = py = pz = 0.0
        for entry in range(starts[vertex], starts[vertex + 1]):
            m, s = bones[bone[entry]], share[entry]
            x, y, z, w = x + s * m[0], y + s * m[1], z + s * m[2], w + s * m[3]
            px += s * (m[4] * a + m[7] * b + m[10] * c + m[13])
            py += s * (m[5] * a + m[8] * b + m[11] * c + m[14])
            pz += s * (m[6] * a + m[9] * b + m[12] * c + m[15])
        dx, dy, dz = _rotate(x, y, z, w, rest[vertex, 0] - a, rest[vertex, 1] - b, rest[vertex, 2] - c)
        posed[vertex, 0], posed[vertex, 1], posed[vertex, 2] = px + dx, py + dy, pz + dz
    return posed
