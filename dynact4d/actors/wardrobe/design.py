"""The parameters of a garment's parts. Lengths follow the wearer's body, so a design fits anyone.

A *level* is a height on the body: 0 at the waist, 1 at the crotch, 2 at the knee and 3 at the ankle.
*Ease* is the gap between body and cloth, in metres.
"""

from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from dynact4d.actors.fabric_spec import FabricSpec
from dynact4d.base.spec import Spec, one_of


class Drape(NamedTuple):
    """How a cloth moves.

    Attributes:
        density: Mass per area, kg/m². Light cloth floats on the air.
        rigidity: Resistance to bending, N m.
    """

    density: float
    rigidity: float


DRAPES = {
    "silk": Drape(0.10, 4e-6),
    "cotton": Drape(0.18, 1.5e-5),
    "fleece": Drape(0.30, 6e-5),
    "wool": Drape(0.38, 1.2e-4),
    "denim": Drape(0.42, 1.5e-4),
    "net": Drape(0.06, 4e-5),
}
_YAML_NO = BeforeValidator(lambda value: "no" if value is False else value)  # a bare `no` reads as false
NECKLINES = ("crew", "scoop", "v")
COLLARS = ("none", "band", "shirt", "lapel", "hood")
DETAILS = ("buttons", "belt", "pockets", "pouch", "tie")


class Part(Spec):
    """What every part has: a fabric, another for its bands and collar, and a way of moving."""

    fabric: FabricSpec = FabricSpec()
    trim: FabricSpec | None = None
    drape: Annotated[str, one_of("drape", DRAPES)] = "cotton"


class Top(Part):
    """Anything that hangs from the shoulders: a vest, shirt, jacket, dress or coat.

    Attributes:
        length: The level of the hem.
        ease: The gap around the chest.
        fitted: 0 falls straight from the chest, and 1 follows the waist.
        flare: Metres of radius gained for each metre below the waist.
        sleeve: 0 for none, 0.5 to the elbow and 1 to the wrist.
        sleeve_ease: The gap around the arm at the sleeve's end.
        cuffs: Gather the sleeves and the hem into bands.
        open: Cut open down the front: all the way, or from the waist down.
    """

    length: float = Field(0.7, ge=0.2, le=2.9)
    ease: float = Field(0.02, ge=0.004, le=0.06)
    fitted: float = Field(0.0, ge=0, le=1)
    flare: float = Field(0.0, ge=0, le=0.7)
    sleeve: float = Field(0.3, ge=0, le=1)
    sleeve_ease: float = Field(0.02, ge=0.005, le=0.08)
    cuffs: bool = False
    neckline: Annotated[str, one_of("neckline", NECKLINES)] = "crew"
    collar: Annotated[str, one_of("collar", COLLARS)] = "none"
    open: Annotated[Literal["no", "front", "below_waist"], _YAML_NO] = "no"
    details: tuple[Annotated[str, one_of("detail", DETAILS)], ...] = ()


class Trousers(Part):
    """Trousers, leggings or shorts.

    Attributes:
        length: The level of the hems.
        ease: The gap around the thigh.
        hem_ease: The gap around the leg at the hem.
    """

    length: float = Field(2.97, ge=1.15, le=3)
    ease: float = Field(0.015, ge=0.003, le=0.05)
    hem_ease: float = Field(0.025, ge=0.003, le=0.1)


class Skirt(Part):
    """A skirt, hung from a waistband.

    Attributes:
        length: The level that the hem reaches when it hangs straight.
        flare: Metres of radius gained for each metre of length: 0.95 is nearly a full circle.
        tiers: Layers, each shorter than the one beneath it.
        stiffened: Stand out from the hips, as a tutu does.
    """

    length: float = Field(1.7, ge=1.0, le=2.9)
    flare: float = Field(0.5, ge=0.15, le=0.95)
    tiers: int = Field(1, ge=1, le=3)
    stiffened: bool = False
