"""The manifest's `unreal:` table: the Unreal asset for each character, garment, action and environment."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from dynact4d.base.assets import Asset
from dynact4d.base.errors import InputError, unknown_name
from dynact4d.base.spec import Spec

PLACEHOLDERS = ("{character}", "{garment}", "{take}")


def _content_path(path: str) -> str:
    """Reduce what the editor's Copy Reference gives, `Class'/Game/A/B.B'`, to the package `/Game/A/B`."""
    package = re.sub(r"^[\w./]*'(.*)'$", r"\1", path.strip()).partition(".")[0]
    named = package
    for placeholder in PLACEHOLDERS:
        named = named.replace(placeholder, "x")
    if not re.fullmatch(r"(/[\w+-]+){2,}", named):
        raise ValueError(f"expected a content path such as /Game/MetaHumans/Ada/BP_Ada, found {path!r}")
    return package


ContentPath = Annotated[str, AfterValidator(_content_path)]


class GarmentPiece(Spec):
    """A skeletal mesh, Chaos cloth asset or geometry cache that is worn. A bare string is `asset`.

    In `asset`, `{character}` stands for the name of the MetaHuman's Blueprint without `BP_`, and `{take}`
    for the take's id, since a garment is fitted to one body and a geometry cache to one take.
    """

    asset: ContentPath
    covering: Literal["tight_cloth", "loose_cloth", "shoes"] = "tight_cloth"

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, data: Any) -> Any:
        return {"asset": data} if isinstance(data, str) else data


class Level(Spec):
    """A level, and the spot of open floor in it where the subject performs. A bare string is `map`."""

    map: ContentPath
    origin_cm: tuple[float, float, float] = (0.0, 0.0, 0.0)

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, data: Any) -> Any:
        return {"map": data} if isinstance(data, str) else data


class UnrealAssets(Spec):
    """Unreal's assets, keyed by the labels that the takes use.

    Attributes:
        project: The `.uproject` file. `DYNACT4D_UNREAL_PROJECT` overrides it.
        characters: Assembled MetaHuman Blueprints. `{garment}` stands for the garment's label.
        garments: The pieces that replace the MetaHuman's own clothes. An empty list keeps those.
        mixamo_character: A Mixamo character downloaded with its skin, whose skeleton the clips animate.
        actions: Mixamo FBX clips.
        environments: Levels.
        warm_up_frames: Frames for which the first pose is held, so that cloth and lighting settle.
        supersampling: 3 renders nine pixels for each one, to anti-alias RGB. Depth is the middle one's.
        gate_tolerance_mm: The largest difference at which the editor's depth and ours are one surface.
    """

    project: Asset | None = Field(None, exclude=True)
    characters: dict[str, ContentPath]
    garments: dict[str, tuple[GarmentPiece, ...]]
    mixamo_character: Asset
    actions: dict[str, Asset]
    environments: dict[str, Level]
    warm_up_frames: int = Field(120, ge=4, le=10_000)
    supersampling: Literal[1, 3] = 1
    gate_tolerance_mm: float = Field(1.0, gt=0, le=5)

    @field_validator("garments", mode="before")
    @classmethod
    def _single_pieces(cls, garments: Any) -> Any:
        if not isinstance(garments, dict):
            return garments
        return {
            name: [pieces] if isinstance(pieces, str | dict) else pieces for name, pieces in garments.items()
        }

    def cast(self, character: str, garment: str, action: str, environment: str) -> Self:
        """The table with only the entries of one take, given its labels."""
        labels = {"character": character, "garment": garment, "action": action, "environment": environment}
        entries = {}
        for kind, label in labels.items():
            table = getattr(self, f"{kind}s")
            if label not in table:
                raise InputError(f"unreal.{kind}s: {unknown_name(kind, label, table)}")
            entries[f"{kind}s"] = {label: table[label]}
        return self.replace(**entries)
