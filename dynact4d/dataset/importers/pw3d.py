"""3DPW (von Marcard et al., ECCV 2018) as distributed: a moving camera and SMPL fits of one or two people.

Its fits come from inertial sensors on clothed people, so they give pose and depth but no flow.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from dynact4d.base.arrays import Array
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.names import checked_id
from dynact4d.dataset.importers.body_models import SHAPE_COEFFICIENTS, find_model, load_model
from dynact4d.dataset.importers.films import Film
from dynact4d.dataset.importers.pickles import read_pickle, to_array
from dynact4d.dataset.importers.recording import (
    Z_UP_FROM_Y_UP,
    Capture,
    Collection,
    Recording,
    Surface,
    View,
    checked_array,
    rotated_world,
)
from dynact4d.dataset.user_files import rigid_poses
from dynact4d.geometry.camera import intrinsic_matrix
from dynact4d.geometry.mesh import Mesh

SPLITS = ("train", "validation", "test")
_CAMERA = "phone"
_FPS = 30
_GENDERS = {"m": "male", "f": "female"}


class _Annotations:
    """One sequence's pickle."""

    def __init__(self, path: Path) -> None:
        self.path, self._content = path, read_pickle(path)
        try:
            genders = self._content["genders"]
            self.genders = [_GENDERS[to_array(gender).astype(str).item()] for gender in genders]
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path}: genders is missing, or is not a list of 'm' and 'f'") from error

    def field(self, key: str, person: int | None, shape: tuple[int, ...], part: slice = slice(None)) -> Array:
        def read() -> Array:
            return to_array(self._content[key] if person is None else self._content[key][person])[part]

        return checked_array(self.path, key, read, shape)

    def aligned(self, person: int) -> Array:
        """(T,) bool: the frames in which the camera's pose has been fitted to this person."""
        return self.field("campose_valid", person, (-1,)) != 0

    def surface(self, person: int, model: Path, frames: range) -> Surface:
        part, body = slice(frames.start, frames.stop), load_model(model, "smpl")
        shape = self.field("betas", person, (SHAPE_COEFFICIENTS,), slice(SHAPE_COEFFICIENTS))
        angles = self.field("poses", person, (len(frames) * 24, 3), part)
        posed = body.animate(
            np.tile(shape, (len(frames), 1)),
            Rotation.from_rotvec(angles.copy()).as_matrix().reshape(-1, 24, 3, 3),
            self.field("trans", person, (len(frames), 3), part),
        )
        return body.topology, ((v @ Z_UP_FROM_Y_UP.T, joints @ Z_UP_FROM_Y_UP.T) for v, joints in posed)


def find(root: Path, body_models: Path, split: str) -> Collection:
    """A take for each person and each unbroken run of frames in which the camera is aligned to them."""
    if split not in SPLITS:
        raise InputError(unknown_name("3DPW split", split, SPLITS))
    # Unpacking each archive into a folder of its own name leaves that name twice in the path.
    sequences, images = (
        root / name / name if (root / name / name).is_dir() else root / name
        for name in ("sequenceFiles", "imageFiles")
    )
    files = sorted((sequences / split).glob("[!.]*.pkl"))
    if not files:
        raise InputError(f"{root}: holds no 3DPW {split} files, such as sequenceFiles/{split}/NAME.pkl")
    people = {path: _people(_Annotations(path)) for path in files}
    genders = {gender for each in people.values() for gender, _ in each}
    models = {gender: find_model(body_models, "smpl", gender) for gender in sorted(genders)}
    recordings, unaligned = [], 0
    for path, each in people.items():
        for person, (_, aligned) in enumerate(each):
            unaligned += int(np.count_nonzero(~aligned))
            for start, stop in np.flatnonzero(np.diff(aligned, prepend=False, append=False)).reshape(-1, 2):
                cast = [models[gender] for gender, _ in each]
                load = partial(_load, path, images / path.stem, cast, person, range(start, stop), split)
                recordings.append(
                    Recording(checked_id(f"{path.stem}_p{person}_f{start:05d}"), [_CAMERA], load)
                )
    notes = [f"Left out {unaligned:,} person-frames that 3DPW marks as not aligned"] if unaligned else []
    return Collection(f"3dpw-{split}", recordings, notes=notes)


def _people(annotations: _Annotations) -> list[tuple[str, Array]]:
    return [(gender, annotations.aligned(person)) for person, gender in enumerate(annotations.genders)]


def _load(path: Path, images: Path, models: list[Path], person: int, frames: range, split: str) -> Capture:
    annotations = _Annotations(path)
    poses = annotations.field("cam_poses", None, (len(frames), 4, 4), slice(frames.start, frames.stop))
    (fx, _, cx), (_, fy, cy), _ = annotations.field("cam_intrinsics", None, (3, 3))
    view = View(
        Film.of_images([images / f"image_{frame:05d}.jpg" for frame in frames]),
        intrinsic_matrix(fx, fy, cx, cy),
        rotated_world(rigid_poses(poses, f"{path}: cam_poses"), Z_UP_FROM_Y_UP),
    )
    place, _, activity = path.stem.rpartition("_")[0].partition("_")
    attributes = {"character": f"{path.stem}_p{person}", "action": activity, "environment": place}
    return Capture(
        frames=len(frames),
        fps=_FPS,
        vertex_count=len(load_model(models[person], "smpl").template),
        surface=partial(_surface, path, person, models[person], frames),
        views={_CAMERA: view},
        sources=[path, *models],
        attributes={key: value for key, value in attributes.items() if value}
        | {"clip": path.stem, "split": split},
        has_flow=False,
        bystanders=partial(_bystanders, path, 1 - person, models[1 - person], frames)
        if len(models) == 2
        else None,
    )


def _surface(path: Path, person: int, model: Path, frames: range) -> Surface:
    return _Annotations(path).surface(person, model, frames)


def _bystanders(path: Path, person: int, model: Path, frames: range) -> Iterator[Mesh | None]:
    annotations = _Annotations(path)
    topology, posed = annotations.surface(person, model, frames)
    for aligned, (vertices, _) in zip(annotations.aligned(person)[frames.start :], posed):
        yield Mesh(vertices, topology.faces) if aligned else None
