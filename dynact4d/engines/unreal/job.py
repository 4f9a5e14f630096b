"""A take in the plugin's terms."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dynact4d.base.assets import Asset
from dynact4d.base.errors import InputError
from dynact4d.engines.unreal.coordinates import camera_from_world_to_poses, from_unreal, to_unreal
from dynact4d.geometry.camera import CameraPath
from dynact4d.manifest.rigs import place_cameras
from dynact4d.manifest.schema import Take
from dynact4d.manifest.unreal import Level, UnrealAssets
from dynact4d.motion.spec import ActionSpec

_PLAYED_AS_GIVEN = {"name", "category", "file", "start", "tempo"}
_FLESH_M = 0.25
"""How far the subject may reach beyond its joints: the top of the head, fingers, a skirt."""


@dataclass(frozen=True)
class ShootJob:
    """`assets` holds the take's own entries and no others."""

    take: Take
    assets: UnrealAssets
    action: ActionSpec

    @classmethod
    def of(cls, take: Take) -> Self:
        assert take.unreal and take.action, "the manifest was loaded for another engine"
        if changed := take.action.model_dump(exclude_defaults=True).keys() - _PLAYED_AS_GIVEN:
            raise InputError(
                f"{take.id}: Unreal plays a Mixamo clip as it is, and cannot apply `{min(changed)}`"
            )
        if take.environment.hdri:
            raise InputError(f"{take.id}: an Unreal level brings its own light, and cannot take an `hdri`")
        return cls(take, take.unreal, take.action)

    @property
    def level(self) -> Level:
        (level,) = self.assets.environments.values()
        return level

    @property
    def character(self) -> str:
        (blueprint,) = self.assets.characters.values()
        return self._filled(blueprint)

    @property
    def garments(self) -> list[dict[str, str]]:
        (pieces,) = self.assets.garments.values()
        name = self.character.rpartition("/")[2].removeprefix("BP_")
        return [
            {"asset": self._filled(piece.asset).replace("{character}", name), "covering": piece.covering}
            for piece in pieces
        ]

    @property
    def content_paths(self) -> list[str]:
        """All that the project must hold."""
        return [self.character, self.level.map, *(piece["asset"] for piece in self.garments)]

    @property
    def files(self) -> list[Asset]:
        """The Mixamo character and the clip."""
        return [self.assets.mixamo_character, *self.assets.actions.values()]

    def settings(self) -> dict[str, Any]:
        character, clip = (file.path().absolute().as_posix() for file in self.files)
        return {
            "task": "shoot",
            "character": self.character,
            "garments": self.garments,
            "mixamo_character": character,
            "clip": clip,
            "start": self.action.start,
            "tempo": self.action.tempo,
            "level": self.level.map,
            "origin": self.level.origin_cm,
            "frames": self.take.frames,
            "fps": self.take.fps,
            "resolution": [side * self.assets.supersampling for side in self.take.resolution],
            "warm_up_frames": self.assets.warm_up_frames,
        }

    def plan(self, question: dict[str, Any]) -> dict[str, Any]:
        """Where the subject and the cameras go, given the joints of the retargeted clip."""
        joints = from_unreal(question["joints"])
        shift = -(joints[:, 0].min(axis=0) + joints[:, 0].max(axis=0)) / 2 * (1, 1, 0)
        bounds = np.stack([joints.min(axis=1) - _FLESH_M, joints.max(axis=1) + _FLESH_M], axis=1) + shift
        bounds[..., 2] = np.maximum(bounds[..., 2], 0)
        paths = place_cameras(self.take, bounds)
        cameras = [self._camera(index, name, paths[name]) for index, name in enumerate(self.take.camera_ids)]
        return {"subject_location": (to_unreal(shift) + self.level.origin_cm).tolist(), "cameras": cameras}

    def _filled(self, path: str) -> str:
        return path.replace("{take}", self.take.id).replace("{garment}", self.take.attributes["garment"])

    def _camera(self, index: int, name: str, path: CameraPath) -> dict[str, Any]:
        (fx, _, cx), (_, fy, cy) = path.K[:2]
        if not np.allclose([fy, cx, cy], [fx, path.width / 2, path.height / 2], rtol=1e-6):
            raise InputError(
                f"{self.take.id}/{name}: Unreal's cameras need fx = fy and a centred principal point"
            )
        return {
            "label": camera_label(index),
            "focal_px": float(fx) * self.assets.supersampling,
            "poses": camera_from_world_to_poses(path.camera_from_world, self.level.origin_cm).tolist(),
        }


def camera_label(index: int) -> str:
    """A camera's name in the editor, which is safe in a file name and unlike any of the level's own."""
    return f"DynAct4DCamera{index}"
