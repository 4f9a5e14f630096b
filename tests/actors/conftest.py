import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dynact4d.actors.body import build_body
from dynact4d.actors.spec import CharacterSpec
from dynact4d.geometry.joints import JOINT_NAMES, PARENTS, Pose


@pytest.fixture(scope="session")
def heavy_body():
    return build_body(CharacterSpec.named("c04"))


@pytest.fixture(scope="session")
def bend():
    """`bend(rig, left_knee=[90, 0, 0])`: a pose from local rotation vectors in degrees."""

    def pose(rig, **turns):
        rotations, joints = np.zeros((24, 3, 3)), rig.joints.copy()
        for joint, parent in enumerate(PARENTS):
            local = Rotation.from_rotvec(turns.get(JOINT_NAMES[joint], [0, 0, 0]), degrees=True).as_matrix()
            rotations[joint] = local if parent < 0 else rotations[parent] @ local
            if parent >= 0:
                joints[joint] = joints[parent] + rotations[parent] @ (rig.joints[joint] - rig.joints[parent])
        return Pose(rotations, joints)

    return pose
