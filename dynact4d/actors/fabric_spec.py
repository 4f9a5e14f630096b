"""What a fabric looks like: its weave or print, its colours and the size of its motif."""

from typing import Annotated

import numpy as np
from pydantic import Field

from dynact4d.actors.colours import Colour, random_colour
from dynact4d.base.spec import Spec, one_of

WEAVES = ("plain", "jersey", "denim", "wool", "knit", "linen", "satin", "tulle", "corduroy", "leather")
PRINTS = (
    "stripes", "pinstripe", "plaid", "gingham", "dots", "floral", "chevron", "camouflage", "tiles", "marble",
)  # fmt: skip
PATTERNS = WEAVES + PRINTS


class FabricSpec(Spec):
    """A weave or a print. The first colour is the ground; a print makes up the colours that are left out."""

    pattern: Annotated[str, one_of("fabric pattern", PATTERNS)] = "plain"
    colours: tuple[Colour, ...] = Field(default=("#8a8f98",), min_length=1, max_length=4)
    scale: float = Field(
        default=1.0, ge=0.25, le=4.0, description="Size of the motif against its usual size."
    )
    seed: int = Field(default=0, ge=0)


def random_fabric(rng: np.random.Generator) -> FabricSpec:
    """Any weave or print, in random colours."""
    return FabricSpec(
        pattern=str(rng.choice(PATTERNS)),
        colours=tuple(random_colour(rng) for _ in range(4)),
        scale=float(2 ** rng.uniform(-0.8, 1.0)),
        seed=int(rng.integers(2**31)),
    )
