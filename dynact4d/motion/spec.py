"""What a manifest says about a take's action."""

from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from dynact4d.base.assets import Asset
from dynact4d.base.spec import Spec, one_of
from dynact4d.geometry.joints import JOINT_NAMES
from dynact4d.motion.readers.companions import find_buffers, find_skeleton

ACTIONS = (
    "idle_gesture",
    "walk",
    "run",
    "jump",
    "exercise",
    "stretch",
    "dance_ballet",
    "dance_salsa",
    "martial_arts",
    "acrobatics",
)

_FILE_KEYS = ("skeleton", "frames", "animation", "unit", "up", "rest", "joints", "clip_fps")


class ActionSpec(Spec):
    """A built-in action or a clip file, and how to play it. A bare string is a built-in action's name.

    Attributes:
        name: One of `ACTIONS`. Give this or `file`.
        file: An ASF/AMC, BVH, FBX or glTF clip.
        skeleton: The .asf of an .amc, when it does not lie beside it.
        frames: The first and last frame of the file to use, counted from 1.
        category: What results are grouped under.
        start: Seconds of the clip to skip. Past its end, the count starts again.
        mirror: Swap left and right.
        tempo: Playing speed; 1 is as captured.
        animation: Which of an FBX or glTF file's animations to play, by name.
        unit: Metres per file unit along the pelvis's path. By default the path scales with the legs.
        up: The file's up axis.
        rest: Where the performer stands upright on flat feet: a frame counted from 1, or "skeleton" for the
            file's own rest pose.
        joints: The file's name for any of SMPL's joints.
        clip_fps: The file's frame rate.
    """

    name: Annotated[str, one_of("action", ACTIONS)] | None = None
    file: Asset | None = None
    skeleton: Asset | None = None
    frames: tuple[PositiveInt, PositiveInt] | None = None
    category: str | None = None
    start: float = Field(default=0.0, ge=0, le=3600)
    mirror: bool = False
    tempo: float = Field(default=1.0, ge=0.1, le=10)
    animation: str | None = None
    unit: PositiveFloat | None = None
    up: Literal["x", "y", "z", "-x", "-y", "-z"] | None = None
    rest: PositiveInt | Literal["skeleton"] | None = None
    joints: dict[Annotated[str, one_of("joint", JOINT_NAMES)], str] | None = None
    clip_fps: PositiveFloat | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.name is None) == (self.file is None):
            raise ValueError("give either `name` (a built-in action) or `file` (a clip)")
        misplaced = [key for key in _FILE_KEYS if getattr(self, key) is not None]
        if self.name is not None and misplaced:
            raise ValueError(f"`{misplaced[0]}` describes a clip file, and {self.name!r} is built in")
        if self.frames is not None and self.frames[0] > self.frames[1]:
            raise ValueError(f"`frames` is [first, last], found {list(self.frames)}")
        return self

    def companions(self) -> list[Path]:
        """Local files that the clip is read with but that are not named here: an .asf, or a .gltf's data."""
        if self.file is None or self.file.url or self.skeleton:
            return []
        path = self.file.path()
        if path.suffix.lower() == ".amc" and (skeleton := find_skeleton(path)):
            return [skeleton]
        return find_buffers(path) if path.suffix.lower() == ".gltf" else []

    @property
    def clip(self) -> str:
        """The source of the motion: takes that share it are not independent."""
        if self.file is None:
            return f"built-in/{self.name}"
        return self.file.file if self.animation is None else f"{self.file.file}#{self.animation}"

    @property
    def label(self) -> str:
        """The category, or else the built-in action's name or the file's stem."""
        return self.category or self.name or PurePath(self.file.file if self.file else "").stem
