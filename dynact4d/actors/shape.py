"""From a character's parameters to the shape of the base mesh."""

import itertools
import math

import numpy as np

from dynact4d.actors.makehuman import BODY_VERTICES, blend_targets, template
from dynact4d.actors.spec import CharacterSpec
from dynact4d.base.arrays import Array

_YOUNG, _OLD = 25.0, 90.0  # years at MakeHuman's two adult shapes; its younger shapes are never read
_PROPORTIONS = {"idealproportions": 0.6, "uncommonproportions": 0.4}
_FEATURES = (
    "nose/nose-scale-horiz", "nose/nose-scale-vert", "nose/nose-hump", "nose/nose-point-width",
    "mouth/mouth-scale-horiz", "mouth/mouth-lowerlip-volume", "mouth/mouth-upperlip-volume",
    "chin/chin-width", "chin/chin-prominent", "chin/chin-height", "head/head-scale-horiz",
)  # fmt: skip
# MakeHuman's heaviest build is only stout, so the top of the range of weights adds these.
_GIRTHS = {
    "head/head-fat": 0.7, "neck/neck-double": 0.6, "stomach/stomach-pregnant": 0.45,
    "torso/measure-waist-circ": 0.9, "torso/measure-hips-circ": 0.4, "torso/measure-underbust-circ": 0.4,
    "arms/l-upperarm-fat": 0.6, "arms/r-upperarm-fat": 0.6,
    "legs/l-upperleg-fat": 0.4, "legs/r-upperleg-fat": 0.4,
}  # fmt: skip

Mix = dict[str, float]


def _three_way(value: float, quality: str) -> Mix:
    """Shares of the least, average and greatest form of a quality, for a value from 0 to 1."""
    shares = max(1 - 2 * value, 0), 1 - abs(2 * value - 1), max(2 * value - 1, 0)
    return {level + quality: share for level, share in zip(("min", "average", "max"), shares, strict=True)}


def _combine(pattern: str, *mixes: Mix) -> Mix:
    """Every combination of one form from each mix, weighted by the product of their shares."""
    return {
        pattern.format("-".join(name for name, _ in choice)): math.prod(share for _, share in choice)
        for choice in itertools.product(*(mix.items() for mix in mixes))
    }


def physique(character: CharacterSpec) -> tuple[Array, Array]:
    """The base mesh (19158, 3), in metres, at the two ends of anny's range of heights."""
    old = max(character.age - _YOUNG, 0) / (_OLD - _YOUNG)
    gender = {"female": 1 - character.gender, "male": character.gender}
    age = {"young": 1 - old, "old": old}
    build = age, _three_way(character.muscle, "muscle"), _three_way(character.weight, "weight")
    ancestry = dict(zip(("african", "asian", "caucasian"), character.ancestry, strict=True))
    cups = _three_way(character.bust, "cup")
    del cups["averagecup"]  # the base mesh has it
    shape = template().vertices + blend_targets(
        _combine("macrodetails/{}", ancestry, gender, age)
        | _combine("macrodetails/universal-{}", gender, *build)
        | _combine("macrodetails/proportions/{}", gender, *build, _PROPORTIONS)
        | _combine("breast/{}-averagefirmness", {"female": gender["female"]}, *build, cups)
    )
    return (
        shape + blend_targets(_combine("macrodetails/height/{}-minheight", gender, *build)),
        shape + blend_targets(_combine("macrodetails/height/{}-maxheight", gender, *build)),
    )


def _details(character: CharacterSpec) -> Mix:
    """A face of the character's own, a friendly mouth, and the girth that goes with the weight."""
    draws = np.random.default_rng(character.seed).uniform(-0.4, 0.4, len(_FEATURES))
    heavy = max(2 * character.weight - 1, 0)
    return (
        {
            f"{feature}-{'incr' if draw > 0 else 'decr'}": abs(draw)
            for feature, draw in zip(_FEATURES, draws, strict=True)
        }
        | {f"{girth}-incr": amount * heavy**2 for girth, amount in _GIRTHS.items()}
        | {
            "mouth/mouth-angles-up": 0.35,
            "feet/l-foot-scale-horiz-decr": 0.35,  # as a shoe holds it
            "feet/r-foot-scale-horiz-decr": 0.35,
            "eyebrows/eyebrows-trans-up": 0.25,
            "breast/nipple-point-decr": 1.0,
            "breast/nipple-size-decr": 1.0,
        }
    )


def shape_character(character: CharacterSpec) -> Array:
    """The character's base mesh (19158, 3) in metres, exactly as tall as asked, with bare soles on z = 0."""
    details = blend_targets(_details(character))
    short, tall = (shape + details for shape in physique(character))
    lowest, highest = (np.ptp(shape[:BODY_VERTICES, 2]) for shape in (short, tall))
    vertices = short + (tall - short) * np.clip((character.height - lowest) / (highest - lowest), 0, 1)
    vertices[:, 2] -= vertices[:BODY_VERTICES, 2].min()
    return vertices * (character.height / vertices[:BODY_VERTICES, 2].max())
