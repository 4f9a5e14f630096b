"""What the plugin recorded during a render, in our units and axes."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError
from dynact4d.engines.unreal.coordinates import from_unreal, poses_to_camera_from_world
from dynact4d.geometry.camera import CameraPath, intrinsic_matrix
from dynact4d.geometry.joints import PARENTS
from dynact4d.geometry.mesh import COVERINGS, PART_OF_JOINT, Topology

_SPINE_JOINTS = [3, 6, 9]
_SPINE_RADIUS_M = 0.05
"""The trunk is thicker than a limb, so its bones claim what is this much farther away."""

_TIP_M = 0.1
_POSES_COMPARED = 16


@dataclass(frozen=True)
class Recording:
    """The plugin's `surface` folder, and the `result` of its job."""

    folder: Path
    result: dict[str, Any]
    frames: int

    def frame(self, index: int) -> tuple[Array, Array]:
        """Vertices (V, 3) and joints (24, 3)."""
        path = self.folder / f"{index:06d}.bin"
        count = sum(mesh["vertices"] for mesh in self.result["meshes"])
        values = np.fromfile(path, np.float32)
        if len(values) != 3 * (count + len(PARENTS)):
            raise InputError(f"{path}: the editor left this frame incomplete")
        points = from_unreal(values.reshape(-1, 3))
        return points[:count], points[count:]

    def __iter__(self) -> Iterator[tuple[Array, Array]]:
        return map(self.frame, range(self.frames))

    def topology(self) -> Topology:
        # Mirroring the world turns Unreal's winding into ours, so the corners keep their order.
        faces = np.fromfile(self.folder / "triangles.bin", np.int32).reshape(-1, 3)
        meshes = self.result["meshes"]
        coverings = np.repeat(
            [COVERINGS.index(mesh["covering"]) for mesh in meshes], [mesh["triangles"] for mesh in meshes]
        )
        sampled = np.unique(np.linspace(0, self.frames - 1, _POSES_COMPARED).astype(int))
        parts = nearest_parts(
            [(points[faces].mean(axis=1), joints) for points, joints in map(self.frame, sampled)]
        )
        return Topology(faces, parts, coverings.astype(np.uint8))

    def cameras(
        self, origin: tuple[float, float, float], size: tuple[int, int], supersampling: int
    ) -> list[CameraPath]:
        """Where the cameras really were, in the order in which they were asked for."""
        paths = []
        for camera in self.result["cameras"]:
            poses, focal = np.array(camera["poses"]), camera["focal_px"] / supersampling
            transforms = poses_to_camera_from_world(poses[:1] if (poses == poses[0]).all() else poses, origin)
            paths.append(
                CameraPath(intrinsic_matrix(focal, focal, size[0] / 2, size[1] / 2), transforms, *size)
            )
        return paths


def nearest_parts(poses: list[tuple[Array, Array]]) -> Array:
    """(N,) for each point, the index in `PARTS` of the bone that it stays nearest in all (points, joints)."""
    parents = np.array(PARENTS)
    tips = np.setdiff1d(np.arange(len(parents)), parents)
    starts = np.concatenate([parents[1:], tips])
    parts = PART_OF_JOINT[starts]
    farthest = np.zeros((len(starts), len(poses[0][0])))
    for points, joints in poses:
        onward = joints[tips] - joints[parents[tips]]
        beyond = joints[tips] + _TIP_M * onward / np.linalg.norm(onward, axis=1, keepdims=True)
        for bone, (start, end) in enumerate(zip(joints[starts], np.vstack([joints[1:], beyond]))):
            offsets, axis = points - start, end - start
            # Each bone stops short of its joints, so that no two are ever equally near.
            along = np.clip(offsets @ axis / max(axis @ axis, 1e-12), 0.05, 0.95)
            farthest[bone] = np.maximum(
                farthest[bone], np.linalg.norm(offsets - np.outer(along, axis), axis=1)
            )
    farthest[np.subtract(_SPINE_JOINTS, 1)] -= _SPINE_RADIUS_M
    return parts[np.argmin(farthest, axis=0)]
