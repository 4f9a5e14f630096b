"""Who a character is: the parameters of an adult's body and looks, and the benchmark's cast of ten."""

import hashlib
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from dynact4d.actors.colours import Colour, random_colour
from dynact4d.base.errors import unknown_name
from dynact4d.base.spec import Spec, one_of

HAIR_STYLES = ("bald", "buzz", "short", "quiff", "curly", "afro", "bob", "bun", "ponytail")
SHOE_STYLES = ("trainers", "leather", "boots", "flats")

Share = Annotated[float, Field(ge=0.0, le=1.0)]

_BUILD = "gender", "age", "height", "weight", "muscle", "bust", "african", "asian", "european"
_BUILDS = {
    "c01": (0, 27, 1.68, 0.48, 0.55, 0.55, 0, 0, 1),
    "c02": (1, 30, 1.86, 0.55, 0.85, 0.50, 1, 0, 0),
    "c03": (0, 44, 1.52, 0.56, 0.45, 0.52, 0, 1, 0),
    "c04": (1, 63, 1.76, 0.92, 0.35, 0.50, 0, 0, 1),
    "c05": (0, 31, 1.74, 0.72, 0.55, 0.65, 1, 0, 0),
    "c06": (1, 26, 1.71, 0.38, 0.55, 0.50, 0, 1, 0),
    "c07": (0, 67, 1.60, 0.88, 0.35, 0.60, 0, 0.2, 0.8),
    "c08": (1, 38, 1.95, 0.42, 0.62, 0.50, 0, 0, 1),
    "c09": (0, 42, 1.79, 0.40, 0.80, 0.45, 0.25, 0.35, 0.4),
    "c10": (1, 50, 1.65, 0.74, 0.60, 0.50, 0.3, 0.3, 0.4),
}
_LOOK = "skin_tone", "eye_colour", "hair", "hair_colour", "beard", "shoes", "shoe_colour"
_LOOKS = {
    "c01": (0.14, "#55705a", "bun", "#5b3620", 0, "flats", "#7a2430"),
    "c02": (0.86, "#33200f", "buzz", "#15110f", 0.6, "trainers", "#e4e2dc"),
    "c03": (0.27, "#38230f", "bob", "#1b1719", 0, "trainers", "#6b7280"),
    "c04": (0.18, "#5d7890", "bald", "#9b968e", 1, "leather", "#40281a"),
    "c05": (0.74, "#3b2412", "afro", "#1b1411", 0, "boots", "#8a5a30"),
    "c06": (0.32, "#33200f", "quiff", "#171517", 0, "trainers", "#28457a"),
    "c07": (0.20, "#6c7a80", "curly", "#b0ada7", 0, "flats", "#2a2c38"),
    "c08": (0.08, "#4f7fa8", "short", "#94744a", 0.35, "boots", "#2b2623"),
    "c09": (0.50, "#4a2e15", "ponytail", "#2a1a12", 0, "trainers", "#2f8f86"),
    "c10": (0.58, "#402812", "curly", "#2b2725", 0.8, "leather", "#1a1819"),
}
CHARACTERS = tuple(_BUILDS)


def _cast_member(name: str) -> dict[str, Any]:
    values = zip(_BUILD + _LOOK, _BUILDS[name] + _LOOKS[name], strict=True)
    return dict(values, name=name, seed=CHARACTERS.index(name) + 1)


class CharacterSpec(Spec):
    """An adult. A bare name, c01 to c10, is one of the cast; a mapping with that name varies it."""

    name: str | None = Field(default=None, min_length=1)
    gender: Share = Field(default=0.5, description="0 is female, 1 is male.")
    age: float = Field(default=35.0, ge=18.0, le=90.0, description="Years. Adults only.")
    height: float = Field(default=1.70, ge=1.45, le=2.10, description="Metres, barefoot.")
    weight: Share = 0.5
    muscle: Share = 0.5
    bust: Share = 0.5
    african: Share = 0.0
    asian: Share = 0.0
    european: Share = 0.0
    skin_tone: Share = Field(default=0.4, description="0 is the lightest, 1 the darkest.")
    eye_colour: Colour = "#4a2e15"
    hair: Annotated[str, one_of("hair style", HAIR_STYLES)] = "short"
    hair_colour: Colour = "#2a1a12"
    beard: Share = Field(default=0.0, description="0 is clean-shaven, 1 a close full beard.")
    shoes: Annotated[str, one_of("shoe style", SHOE_STYLES)] = "trainers"
    shoe_colour: Colour = "#30343c"
    seed: int = Field(
        default=0, ge=0, description="Draws the features of the face and the grain of skin and hair."
    )

    @model_validator(mode="before")
    @classmethod
    def _start_from_cast(cls, data: Any) -> Any:
        if isinstance(data, str):
            if data not in CHARACTERS:
                raise ValueError(unknown_name("character", data, CHARACTERS))
            return _cast_member(data)
        if isinstance(data, dict) and data.get("name") in CHARACTERS:
            return _cast_member(data["name"]) | data
        return data

    @classmethod
    def named(cls, name: str) -> Self:
        """One of the cast, c01 to c10."""
        return cls.model_validate(name)

    @property
    def ancestry(self) -> tuple[float, ...]:
        """The African, Asian and European shares of the shape, which sum to 1; equal where none is given."""
        shares = (self.african, self.asian, self.european)
        return tuple(share / sum(shares) if any(shares) else 1 / 3 for share in shares)

    @property
    def label(self) -> str:
        """The name that results are broken down by. A variation never passes as one of the cast."""
        if self.name and (self.name not in CHARACTERS or self == self.named(self.name)):
            return self.name
        return f"{self.name or 'person'}-{hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:6]}"


def random_character(rng: np.random.Generator) -> CharacterSpec:
    """A plausible adult who is none of the cast."""
    male = bool(rng.integers(2))
    age = rng.uniform(21, 75)
    african, asian, european = rng.dirichlet([0.4] * 3)
    skin_tone = np.clip(0.82 * african + 0.3 * asian + 0.12 * european + rng.normal(0, 0.07), 0, 1)
    fair = rng.random() < 0.7 * european
    hair = np.array([1.0, 0.7, 0.42]) * (rng.uniform(70, 190) if fair else rng.uniform(18, 55))
    hair += (175 - hair) * np.clip((age - rng.uniform(42, 65)) / 20, 0, 1)
    return CharacterSpec(
        gender=abs(male - rng.uniform(0, 0.12)),
        age=age,
        height=np.clip(rng.normal(1.78 if male else 1.65, 0.08), 1.48, 2.0),
        weight=rng.beta(3, 2.4),
        muscle=rng.beta(3, 3),
        bust=rng.uniform(0.35, 0.7),
        african=african,
        asian=asian,
        european=european,
        skin_tone=skin_tone,
        eye_colour=str(rng.choice(["#557da3", "#5c7455", "#77683a"] if fair else ["#33200f", "#4f3117"])),
        hair=str(rng.choice(HAIR_STYLES[:6] if male else HAIR_STYLES[2:])),
        hair_colour="#" + bytes(hair.astype(np.uint8)).hex(),
        beard=rng.random() if male and rng.random() < 0.5 else 0.0,
        shoes=str(rng.choice(SHOE_STYLES[:3] if male else SHOE_STYLES)),
        shoe_colour=random_colour(rng),
        seed=int(rng.integers(len(CHARACTERS) + 1, 2**31)),
    )
