"""Small made-up files in the layouts of SMPL, SMPL-X, Fit3D and 3DPW, whose real data is licensed."""

import json
import pickle
import struct
import sys
import types
from unittest.mock import patch

import cv2
import numpy as np
from scipy.sparse import csc_matrix
from scipy.spatial.transform import Rotation

from dynact4d.geometry.camera import look_at
from dynact4d.geometry.joints import PARENTS
from dynact4d.viewer.movie import write_movie

_FINGERS = [
    [wrist, first, first + 1]
    for wrist, start in [(20, 25), (21, 40)]
    for first in range(start, start + 15, 3)
]
SMPLX_PARENTS = [*PARENTS[:22], 15, 15, 15, *np.ravel(_FINGERS)]
FIT3D_GROUPS = {
    "global_orient": 1, "body_pose": 21, "left_hand_pose": 15, "right_hand_pose": 15,
    "jaw_pose": 1, "leye_pose": 1, "reye_pose": 1,
}  # fmt: skip
FIT3D_LENS = {"f": [[150.0, 156.0]], "c": [[62.0, 50.0]], "k": [[-0.5, 0.2, 0.05]], "p": [[0.02, -0.04]]}


def model_fields(parents, shapes, seed=0):
    """A "body" of one tetrahedron at each joint, under the keys of the real model files."""
    random, count = np.random.default_rng(seed), len(parents)
    corners = 0.15 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
    template = (random.uniform(-0.4, 0.4, (count, 1, 3)) + corners).reshape(-1, 3)
    own = np.eye(count).repeat(4, axis=0)
    faces = np.array([[0, 1, 2], [0, 3, 1], [0, 2, 3], [1, 3, 2]]) + 4 * np.arange(count)[:, None, None]
    return {
        "v_template": template,
        "shapedirs": random.normal(0, 0.01, (len(template), 3, shapes)),
        "posedirs": random.normal(0, 0.003, (len(template), 3, 9 * (count - 1))),
        "J_regressor": own.T / 4,
        "weights": 0.7 * own + 0.3 * own[:, np.random.default_rng(1).permutation(count)],
        "kintree_table": np.array([parents, range(count)]).astype(np.uint32),
        "f": faces.reshape(-1, 3).astype(np.uint32),
    }


class Python2Pickler(pickle._Pickler):
    """Writes bytes as Python 2 wrote its strings."""

    def save_string(self, data):
        self.write(pickle.BINSTRING + struct.pack("<i", len(data)) + data)

    dispatch = pickle._Pickler.dispatch | {bytes: save_string}


class Ch:
    """Pickles as a chumpy array does."""

    __module__ = "chumpy.ch"

    def __init__(self, x):
        self.x, self._dirty_vars = x, set()


def dump_as_python2(content, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    modules = {"chumpy": types.SimpleNamespace(), "chumpy.ch": types.SimpleNamespace(Ch=Ch)}
    with patch.dict(sys.modules, modules), path.open("wb") as file:
        Python2Pickler(file, 2).dump(content)


def write_smpl(folder):
    """Both genders, named and stored as in SMPL's first release. Returns their fields by initial."""
    models = {"m": model_fields(PARENTS, 10, seed=2), "f": model_fields(PARENTS, 10, seed=3)}
    for name, fields in zip(["basicmodel_m", "basicModel_f"], models.values()):
        stored = fields | {
            "shapedirs": Ch(fields["shapedirs"]),
            "J_regressor": csc_matrix(fields["J_regressor"]),
        }
        dump_as_python2(stored, folder / "smpl/models" / f"{name}_lbs_10_207_0_v1.0.0.pkl")
    return models


def write_smplx(folder, shapes=400):
    (folder / "smplx").mkdir(parents=True)
    hands = {f"hands_components{side}": np.eye(45) for side in "lr"} | {
        f"hands_mean{side}": np.ones(45) for side in "lr"
    }
    landmarks = {"lmk_faces_idx": np.zeros(1, int), "lmk_bary_coords": np.eye(3)[:1]}
    np.savez(folder / "smplx/SMPLX_NEUTRAL.npz", **model_fields(SMPLX_PARENTS, shapes), **hands, **landmarks)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, default=np.ndarray.tolist))


def fit3d_pixel(point, calibration):
    """Where Fit3D's lens puts a world point, with pixel centres at integers."""
    x, y, z = calibration["R"] @ (point - calibration["T"][0])
    x, y = x / z, y / z
    (fx, fy), (cx, cy), (k1, k2, k3), (p1, p2) = (FIT3D_LENS[key][0] for key in "fckp")
    r2 = x * x + y * y
    gain = 1 + k1 * r2 + k2 * r2**2 + k3 * r2**3 + p2 * x + p1 * y
    return fx * (x * gain + r2 * p2) + cx, fy * (y * gain + r2 * p1) + cy


def write_fit3d(root, subject, exercise, *, frames=4, marker=(0.9, 0.2, 1.7)):
    """One exercise from two cameras, whose videos show a spot at `marker` and run two frames over."""
    random, folder = np.random.default_rng(4), root / "train" / subject
    fit = {
        key: Rotation.from_rotvec(random.normal(0, 0.15, (frames * count, 3)))
        .as_matrix()
        .reshape(frames, count, 3, 3)
        for key, count in FIT3D_GROUPS.items()
    }
    fit |= {key: random.normal(0, 1, (frames, 10)) for key in ("betas", "expression")}
    fit["transl"] = np.outer(range(frames), (0.02, 0, 0.01)) + np.array([0, 0, 1.0])
    write_json(folder / "smplx" / f"{exercise}.json", fit)
    for camera, position in {"50591643": (0.5, -3, 1.5), "58860488": (-1, 3.4, 1.2)}.items():
        extrinsics = {"R": look_at(position, (0, 0, 1), roll=0.1)[:3, :3], "T": np.array([position])}
        calibration = {"extrinsics": extrinsics, "intrinsics_w_distortion": FIT3D_LENS}
        write_json(folder / "camera_parameters" / camera / f"{exercise}.json", calibration)
        x, y = fit3d_pixel(np.array(marker), extrinsics)
        rows, columns = np.indices((100, 128))
        spot = 255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 8)
        picture = np.dstack([spot.astype(np.uint8)] * 3)
        write_movie(folder / "videos" / camera / f"{exercise}.mp4", [picture] * (frames + 2), 50)
    return fit


def write_3dpw(root, split="test", name="downtown_walk_00"):
    """Six frames of two people, Y up. The second stands before the first, who is not aligned in frame 2."""
    random, frames = np.random.default_rng(5), 6
    poses = np.tile(np.diag([1.0, -1, -1, 1]), (frames, 1, 1))
    poses[:, :3, :3] = (
        Rotation.from_rotvec(np.outer(range(frames), (0, 0.01, 0.02))).as_matrix() @ poses[:, :3, :3]
    )
    poses[:, :3, 3] = 0.1, 0.2, 4
    content = {
        "sequence": name.encode(),
        "genders": [b"m", b"f"],
        "poses": list(random.normal(0, 0.15, (2, frames, 72))),
        "betas": [random.normal(0, 1, 10), random.normal(0, 1, 300)],
        "trans": [np.outer(range(frames), (0.02, 0, 0)), np.tile([0.5, 0.1, 1.2], (frames, 1))],
        "cam_poses": poses,
        "cam_intrinsics": np.array([[120.0, 0, 36], [0, 118, 48], [0, 0, 1]]),
        "campose_valid": [np.array([1, 1, 0, 1, 1, 1], np.uint8), np.ones(frames)],
        "img_frame_ids": 2 * np.arange(frames),
    }
    dump_as_python2(content, root / "sequenceFiles" / split / f"{name}.pkl")
    (root / "imageFiles" / name).mkdir(parents=True)
    for frame in range(frames):
        picture = np.full((96, 72, 3), 40 * frame, np.uint8)
        (root / "imageFiles" / name / f"image_{frame:05d}.jpg").write_bytes(cv2.imencode(".jpg", picture)[1])
    return content
