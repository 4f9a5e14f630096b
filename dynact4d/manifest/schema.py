"""The keys of a manifest, and the takes that it stands for."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, PositiveFloat, model_validator

from dynact4d.actors.spec import CharacterSpec
from dynact4d.actors.wardrobe.spec import GarmentSpec
from dynact4d.base.assets import Asset
from dynact4d.base.errors import InputError
from dynact4d.base.limits import MAX_FPS, MAX_FRAMES, MAX_SIDE, MAX_TAKES
from dynact4d.base.spec import Id, Spec, one_of
from dynact4d.dataset.user_files import UserSurface
from dynact4d.manifest.cameras import Cameras, RigSpec
from dynact4d.manifest.unreal import UnrealAssets
from dynact4d.motion.spec import ActionSpec

ENGINES = ("native", "unreal", "blender")
ENVIRONMENTS = ("none", "studio", "room", "park", "random")
STORES = ("full", "compact")


def _split_size(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if size := re.fullmatch(r"\s*(\d+)\s*[xX\u00d7*,]\s*(\d+)\s*", value):
        return size.groups()
    raise ValueError(f"expected [width, height] or WIDTHxHEIGHT, found {value!r}")


def _random_as_none(value: Any) -> Any:
    if isinstance(value, str) and value != "random":
        raise ValueError(f"expected a list or 'random', found {value!r}")
    return None if value == "random" else value


Side = Annotated[int, Field(ge=1, le=MAX_SIDE)]
Resolution = Annotated[tuple[Side, Side], BeforeValidator(_split_size)]
Fps = Annotated[float, Field(ge=1, le=MAX_FPS)]


class EnvironmentSpec(Spec):
    """A place; a bare string is its `name`. `seed` draws a `random` one, and `hdri` replaces its light."""

    name: Annotated[str, one_of("environment", ENVIRONMENTS)] = "studio"
    seed: NonNegativeInt = 0
    hdri: Asset | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class ListedTake(Spec):
    """A take as a manifest lists it: a character, a garment and an action, or the user's own surface."""

    id: Id
    character: CharacterSpec | None = None
    garment: GarmentSpec | None = None
    action: ActionSpec | None = None
    surface: Asset | None = None
    environment: EnvironmentSpec = EnvironmentSpec()
    seconds: PositiveFloat | None = None
    cameras: Cameras = RigSpec(ring=8)
    seed: NonNegativeInt = 0
    resolution: Resolution | None = None
    fps: Fps | None = None

    @model_validator(mode="before")
    @classmethod
    def _leave_surfaces_alone(cls, data: Any) -> Any:
        """A user's surface may lie anywhere, so by default no floor or wall is there to hide it."""
        return {"environment": "none"} | data if isinstance(data, dict) and data.get("surface") else data

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        person = {"character": self.character, "garment": self.garment, "action": self.action}
        if self.surface and (given := [key for key, value in person.items() if value]):
            raise ValueError(f"a take with a `surface` has no `{given[0]}`")
        if not self.surface and (
            absent := [k for k, v in (person | {"seconds": self.seconds}).items() if not v]
        ):
            raise ValueError(f"a take with no `surface` needs `{'`, `'.join(absent)}`")
        return self


class Take(ListedTake):
    """A take with all that its manifest says about it."""

    resolution: Resolution
    fps: Fps
    unreal: UnrealAssets | None = None

    @property
    def frames(self) -> int:
        available = UserSurface(self.surface.path()).frames if self.surface else MAX_FRAMES
        frames = available if self.seconds is None else round(min(self.seconds * self.fps, 1e15))
        if not 1 <= frames <= available:
            bound = "the surface has" if self.surface else "a take has 1 to"
            raise InputError(f"{self.seconds:g} seconds are {frames:,} frames, but {bound} {available:,}")
        return frames

    @property
    def camera_ids(self) -> list[str]:
        return (
            self.cameras.ids if isinstance(self.cameras, RigSpec) else [camera.id for camera in self.cameras]
        )

    @property
    def sequences(self) -> list[str]:
        return [f"{self.id}/{camera}" for camera in self.camera_ids]

    @property
    def attributes(self) -> dict[str, str]:
        """The labels that results are broken down by, and the source clip."""
        labels = {"environment": self.environment.name}
        if self.character and self.garment and self.action:
            labels |= {"character": self.character.label, "garment": self.garment.label}
            labels |= {"action": self.action.label, "clip": self.action.clip}
        return labels


class Sample(Spec):
    """Takes drawn evenly from lists. In place of a list, "random" draws new people or garments."""

    takes: Annotated[int, Field(ge=1, le=MAX_TAKES)]
    prefix: str = ""
    seed: NonNegativeInt = 0
    mirror: bool = True
    characters: Annotated[
        Annotated[list[CharacterSpec], Field(min_length=1)] | None, BeforeValidator(_random_as_none)
    ]
    garments: Annotated[
        Annotated[list[GarmentSpec], Field(min_length=1)] | None, BeforeValidator(_random_as_none)
    ]
    actions: Annotated[list[ActionSpec], Field(min_length=1)]
    environments: Annotated[list[EnvironmentSpec], Field(min_length=1)]
    seconds: PositiveFloat
    cameras: Cameras = RigSpec(ring=8)
    resolution: Resolution | None = None
    fps: Fps | None = None


class Cut(Spec):
    """Another manifest's takes, or those whose ids match globs, perhaps shorter or with other cameras."""

    manifest: str
    takes: list[str] = Field(default_factory=lambda: ["*"])
    seconds: PositiveFloat | None = None
    cameras: Cameras | None = None


class ManifestFile(Spec):
    """A manifest as it is written."""

    name: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    version: str = "1"
    engine: Annotated[str, one_of("engine", ENGINES)] = "native"
    store: Annotated[str, one_of("store", STORES)] = "full"
    rgb: Annotated[str, one_of("RGB format", ("mp4", "png"))] = "mp4"
    resolution: Resolution = (1920, 1080)
    fps: Fps = 60
    takes: Annotated[list[ListedTake], Field(max_length=MAX_TAKES)] = Field(default_factory=list)
    sample: list[Sample] = Field(default_factory=list)
    cut: Cut | None = None
    unreal: UnrealAssets | None = None


@dataclass(frozen=True)
class Manifest:
    """A manifest with its samples and cuts expanded into takes."""

    name: str
    version: str
    engine: str
    store: Literal["full", "compact"]
    rgb: Literal["mp4", "png"]
    takes: list[Take]

    @property
    def sequences(self) -> list[str]:
        return [name for take in self.takes for name in take.sequences]

    def with_only(self, take: Take) -> Self:
        return replace(self, takes=[take])
