"""Fit3D (Fieraru et al., CVPR 2021) as distributed: four fixed cameras and an SMPL-X fit per frame.

The layout, the camera convention and the lens model are those of the dataset's own tools,
github.com/sminchisescu-research/imar_vision_datasets_tools.
"""

from functools import partial
from pathlib import Path

import numpy as np

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.files import read_json
from dynact4d.base.names import checked_id
from dynact4d.dataset.importers.body_models import SHAPE_COEFFICIENTS, find_model, load_model
from dynact4d.dataset.importers.films import Film
from dynact4d.dataset.importers.recording import Capture, Collection, Recording, Surface, View, checked_array
from dynact4d.dataset.user_files import rigid_poses
from dynact4d.geometry.camera import intrinsic_matrix

# Fit3D withholds its own test set's truth, so the H-Flow paper divides the training subjects.
SPLITS = {"train": ("s03", "s04", "s05", "s07", "s08", "s09"), "test": ("s10", "s11")}
_JOINT_GROUPS = {
    "global_orient": 1, "body_pose": 21, "jaw_pose": 1, "leye_pose": 1, "reye_pose": 1,
    "left_hand_pose": 15, "right_hand_pose": 15,
}  # fmt: skip


def find(root: Path, body_models: Path, split: str) -> Collection:
    """A take for each subject and exercise under `root`: the folder `train`, or the one that holds it."""
    if split not in SPLITS:
        raise InputError(unknown_name("Fit3D split", split, SPLITS))
    base = root / "train" if (root / "train").is_dir() else root
    fits = {subject: sorted((base / subject / "smplx").glob("[!.]*.json")) for subject in SPLITS[split]}
    if not any(fits.values()):
        raise InputError(
            f"{root}: holds no Fit3D {split} files, such as train/{SPLITS[split][0]}/smplx/squat.json"
        )
    model, recordings = find_model(body_models, "smplx", "neutral"), []
    for subject, files in fits.items():
        folders = [
            *(base / subject / "videos").glob("*/"),
            *(base / subject / "camera_parameters").glob("*/"),
        ]
        cameras = sorted({checked_id(folder.name) for folder in folders if folder.is_dir()})
        if files and not cameras:
            raise InputError(f"{base / subject / 'videos'}: holds no camera's folder")
        for fit in files:
            load = partial(_load, fit, cameras, model, split)
            recordings.append(Recording(checked_id(f"{subject}_{fit.stem}"), cameras, load))
    absent = [subject for subject, files in fits.items() if not files]
    notes = [f"This is not the whole {split} split: {base} lacks {', '.join(absent)}"] if absent else []
    return Collection(f"fit3d-{split}" + "-partial" * bool(absent), recordings, notes=notes)


def _load(fit: Path, cameras: list[str], model: Path, split: str) -> Capture:
    subject, exercise = fit.parents[1], fit.stem
    views = {
        camera: _view(
            subject / "videos" / camera / f"{exercise}.mp4", subject / "camera_parameters" / camera / fit.name
        )
        for camera in cameras
    }
    # Videos and fits start together, but need not end together.
    frames = min(len(_parameters(fit)[0]), *(view.film.count for view in views.values()))
    return Capture(
        frames=frames,
        fps=views[cameras[0]].film.fps or 50,
        vertex_count=len(load_model(model, "smplx").template),
        surface=partial(_surface, fit, model, frames),
        views=views,
        sources=[fit, model],
        attributes={
            "character": subject.name,
            "action": exercise,
            "garment": "tight",
            "environment": "lab",
            "split": split,
        },
    )


def _view(video: Path, calibration: Path) -> View:
    content = read_json(calibration)

    def field(group: str, key: str, *shape: int) -> Array:
        return checked_array(calibration, f"{group}.{key}", lambda: content[group][key], shape)

    rotation, centre = field("extrinsics", "R", 3, 3), field("extrinsics", "T", 3)
    camera_from_world = np.eye(4)
    camera_from_world[:3] = np.column_stack([rotation, -rotation @ centre])
    lens = partial(field, "intrinsics_w_distortion")
    # The dataset's tools draw projections on a grid whose pixel centres are integers.
    K = intrinsic_matrix(*lens("f", 2), *(lens("c", 2) + 0.5))
    distort = partial(_distort, lens("k", 3), lens("p", 2)[::-1])
    return View(Film.open(video), K, rigid_poses(camera_from_world, str(calibration)), distort=distort)


def _distort(radial: Array, tangential: Array, rays: Array) -> Array:
    """Human3.6M's lens model. Its first tangential term is half of OpenCV's."""
    r2 = (rays**2).sum(axis=-1, keepdims=True)
    gain = 1 + r2 * (radial[0] + r2 * (radial[1] + r2 * radial[2])) + rays @ tangential[:, None]
    return np.asarray(rays * gain + r2 * tangential)


def _parameters(fit: Path) -> tuple[Array, Array, Array]:
    """Shape and expression (T, 20), rotations (T, 55, 3, 3) and translations (T, 3)."""
    content = read_json(fit)

    def field(key: str, *shape: int) -> Array:
        return checked_array(fit, key, lambda: content[key], shape)

    translations = field("transl", -1, 3)
    frames = len(translations)
    shapes = [field(key, frames, SHAPE_COEFFICIENTS) for key in ("betas", "expression")]
    rotations = [field(key, frames, count, 3, 3) for key, count in _JOINT_GROUPS.items()]
    return np.hstack(shapes), np.hstack(rotations), translations


def _surface(fit: Path, model: Path, frames: int) -> Surface:
    body = load_model(model, "smplx")
    return body.topology, body.animate(*(values[:frames] for values in _parameters(fit)))
