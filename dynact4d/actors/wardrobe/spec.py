"""What a manifest says about a take's garment."""

import hashlib
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from dynact4d.actors.fabric_spec import random_fabric
from dynact4d.actors.wardrobe.catalogue import CATALOGUE
from dynact4d.actors.wardrobe.design import DRAPES, NECKLINES, Skirt, Top, Trousers
from dynact4d.base.assets import Asset
from dynact4d.base.errors import unknown_name
from dynact4d.base.spec import Spec

GARMENTS = tuple(CATALOGUE)
DRESS_LENGTH = 1.4
"""The level from which a top needs nothing on the legs but its base layer."""


class GarmentSpec(Spec):
    """An outfit: a design of up to four parts, or a MakeHuman file. A bare string is a name or a path.

    Attributes:
        name: What results are grouped under. With one of `GARMENTS`, the other keys vary that design.
        file: A MakeHuman .mhclo outfit, in place of the parts.
        top: What is worn next to the skin. A long one is a dress.
        trousers: Left out, the outfit gets close-fitting shorts as its base layer.
        skirt: Worn over the top's hem.
        coat: Worn over everything else.
    """

    name: str | None = None
    file: Asset | None = None
    top: Top | None = None
    trousers: Trousers | None = None
    skirt: Skirt | None = None
    coat: Top | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        if isinstance(data, str):
            data = {"file" if data.lower().endswith(".mhclo") else "name": data}
        if not isinstance(data, dict) or not isinstance(name := data.get("name"), str) or data.get("file"):
            return data
        if name not in CATALOGUE and len(data) == 1:
            raise ValueError(unknown_name("garment", name, GARMENTS))
        design = CATALOGUE.get(name, {})
        parts = {key: part | data[key] for key, part in design.items() if isinstance(data.get(key), dict)}
        return design | data | parts

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.file is not None:
            if self.top or self.trousers or self.skirt or self.coat:
                raise ValueError("give either `file` (a .mhclo outfit) or the parts of a design")
        elif self.top is None:
            raise ValueError("a design needs a `top`")
        elif not (self.trousers or self.skirt or self.top.length >= DRESS_LENGTH):
            raise ValueError(f"a top shorter than {DRESS_LENGTH} needs `trousers` or a `skirt`")
        elif self.skirt and self.top.length > 1:
            raise ValueError(f"a top under a skirt has a length of at most 1, found {self.top.length}")
        elif self.coat and (self.skirt or self.top.length > 1):
            raise ValueError("a `coat` goes over trousers and a top with a length of at most 1")
        return self

    def companions(self) -> list[Path]:
        """The local files that a .mhclo outfit reads beside itself."""
        if self.file is None or self.file.url:
            return []
        from dynact4d.actors.mhclo import companions

        return companions(self.file.path())

    @classmethod
    def named(cls, name: str) -> Self:
        """One of `GARMENTS`."""
        return cls.model_validate(name)

    @property
    def label(self) -> str:
        """What results are grouped under. A variation of one of `GARMENTS` never passes as that garment."""
        if self.name and (self.name not in CATALOGUE or self == self.named(self.name)):
            return self.name
        if self.file and not self.name:
            return PurePath(self.file.file).stem
        return f"{self.name or 'design'}-{hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]}"


def random_garment(rng: np.random.Generator) -> GarmentSpec:
    """A design whose every measurement and fabric is drawn afresh, so that it is none of `GARMENTS`."""
    kind = _pick(rng, ("trousers", "trousers", "skirt", "skirt", "dress", "dress", "coat"))
    top = _random_top(rng, length=rng.uniform(0.55, 1.1))
    trousers = Trousers(
        **_random_cloth(rng),
        length=min(rng.uniform(1.4, 4.0), rng.uniform(2.75, 2.92)),
        ease=(ease := rng.uniform(0.005, 0.03)),
        hem_ease=ease * rng.uniform(0.8, 3.0),
    )
    if kind == "trousers":
        return GarmentSpec(top=top, trousers=trousers)
    if kind == "dress":
        length, flare, fitted = rng.uniform(1.6, 2.75), rng.uniform(0.3, 0.65), rng.uniform(0.5, 1)
        dress = top.replace(length=length, flare=flare, fitted=fitted, cuffs=False, details=("belt",))
        return GarmentSpec(top=dress)
    close = top.replace(length=0.45, ease=rng.uniform(0.005, 0.012), fitted=1.0, cuffs=False, details=())
    if kind == "skirt":
        if rng.random() < 0.2:
            shape = {"length": rng.uniform(1.1, 1.6), "tiers": _pick(rng, (1, 2)), "stiffened": True}
        else:
            shape = {"length": rng.uniform(1.5, 2.75)}
        return GarmentSpec(
            top=close, skirt=Skirt(**_random_cloth(rng), **shape, flare=rng.uniform(0.35, 0.8))
        )
    coat = _random_top(rng, length=rng.uniform(0.9, 2.4)).replace(
        ease=rng.uniform(0.02, 0.035),
        flare=rng.uniform(0.1, 0.3),
        sleeve=rng.uniform(0.7, 0.98),
        cuffs=False,
        neckline="v",
        collar=_pick(rng, ("none", "lapel")),
        open=_pick(rng, ("front", "below_waist")),
    )
    return GarmentSpec(top=close.replace(sleeve=0.0, collar="none"), trousers=trousers, coat=coat)


def _pick(rng: np.random.Generator, choices: Sequence[Any]) -> Any:
    return choices[int(rng.integers(len(choices)))]


def _random_cloth(rng: np.random.Generator) -> dict[str, Any]:
    trim = random_fabric(rng).replace(pattern="plain") if rng.random() < 0.5 else None
    return {"fabric": random_fabric(rng), "trim": trim, "drape": _pick(rng, list(DRAPES))}


def _random_top(rng: np.random.Generator, length: float) -> Top:
    ease, neckline = rng.uniform(0.006, 0.04), _pick(rng, NECKLINES)
    return Top(
        **_random_cloth(rng),
        length=length,
        ease=ease,
        fitted=rng.uniform(0, 1),
        sleeve=0.0 if rng.random() < 0.2 else rng.uniform(0.2, 0.98),
        sleeve_ease=max(0.012, ease * rng.uniform(0.7, 1.8)),
        cuffs=bool(rng.random() < 0.25),
        neckline=neckline,
        collar=_pick(rng, ("none", "none", "band", "shirt", "hood")) if neckline == "crew" else "none",
        details=_pick(rng, ((), (), (), ("buttons",), ("pockets",))),
    )
