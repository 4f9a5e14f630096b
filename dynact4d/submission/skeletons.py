"""Other skeletons, placed in SMPL's 24 rows. Only the joints that they share with SMPL are scored."""

from __future__ import annotations

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.geometry.joints import JOINT_NAMES


def _pairs(**left_right: tuple[int, int]) -> dict[str, int]:
    return {
        f"{side}_{joint}": index
        for joint, indices in left_right.items()
        for side, index in zip(("left", "right"), indices)
    }


SKELETONS: dict[str, dict[str, int]] = {
    "smpl": {name: index for index, name in enumerate(JOINT_NAMES)},
    "smplx": {name: index for index, name in enumerate(JOINT_NAMES[:22])},
    "coco17": _pairs(
        shoulder=(5, 6), elbow=(7, 8), wrist=(9, 10), hip=(11, 12), knee=(13, 14), ankle=(15, 16)
    ),
    "h36m17": {
        "pelvis": 0,
        **_pairs(hip=(4, 1), knee=(5, 2), ankle=(6, 3), shoulder=(11, 14), elbow=(12, 15), wrist=(13, 16)),
    },
    "mhr70": {
        "neck": 69,
        **_pairs(shoulder=(5, 6), elbow=(7, 8), wrist=(62, 41), hip=(9, 10), knee=(11, 12), ankle=(13, 14)),
    },
}
"""For each skeleton, its own index of each SMPL joint that it has."""
_COUNTS = {"coco17": 17, "h36m17": 17, "mhr70": 70}


def shared_joints(skeleton: str) -> tuple[str, ...]:
    """The names of the SMPL joints that `skeleton` has, in SMPL's order."""
    if skeleton not in SKELETONS:
        raise InputError(unknown_name("skeleton", skeleton, SKELETONS))
    return tuple(name for name in JOINT_NAMES if name in SKELETONS[skeleton])


def joint_rows(names: tuple[str, ...] | None) -> list[int]:
    """The rows of SMPL's 24 that `names` fill; None means all."""
    return [JOINT_NAMES.index(name) for name in names or JOINT_NAMES]


def to_smpl(joints: Array, skeleton: str) -> Array:
    """`skeleton`'s joints (..., J, 3) as (..., 24, 3) float32, with NaN in the rows that it lacks."""
    names = shared_joints(skeleton)
    # SMPL and SMPL-X models append landmarks to their joints, so only a least count is known.
    count = joints.shape[-2] if joints.ndim > 1 and joints.shape[-1] == 3 else 0
    if count < len(names) or count != _COUNTS.get(skeleton, count):
        raise InputError(f"joints of shape {joints.shape} are not those of the skeleton {skeleton!r}")
    placed = np.full((*joints.shape[:-2], 24, 3), np.nan, np.float32)
    placed[..., joint_rows(names), :] = joints[..., [SKELETONS[skeleton][name] for name in names], :]
    return placed
