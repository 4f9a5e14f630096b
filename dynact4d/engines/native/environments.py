"""Environments by name."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from dynact4d.engines.native import skies
from dynact4d.engines.native.lighting import Lamp, Lighting
from dynact4d.engines.native.places import park, random_place, room, studio
from dynact4d.engines.native.scenery import Environment
from dynact4d.manifest.schema import EnvironmentSpec


def _empty(_: np.random.Generator) -> Environment:
    """No scenery: soft light in front of plain grey."""
    sky = skies.gradient(np.full(3, 0.65), np.full(3, 0.5), np.full(3, 0.3))
    lamps = Lamp.at(-60, 40, np.full(3, 2.0), 0.15), Lamp.at(130, 45, np.full(3, 1.2), 0.25)
    lighting = Lighting(sky, sky, None, lamps).exposed()
    return Environment(None, None, replace(lighting, backdrop=np.full_like(sky, 0.2)))


_PLACES = {"none": _empty, "studio": studio.build, "room": room.build, "park": park.build}


def build_environment(spec: EnvironmentSpec) -> Environment:
    """The same spec always gives the same environment. Callers share it, and must not change its arrays."""
    return _build(
        spec.name, spec.seed if spec.name == "random" else 0, spec.hdri.path() if spec.hdri else None
    )


@lru_cache(maxsize=4)
def _build(name: str, seed: int, hdri: Path | None) -> Environment:
    place = (random_place.build if name == "random" else _PLACES[name])(np.random.default_rng(seed))
    if hdri is None:
        return place
    light = skies.split_hdri(skies.read_hdri(hdri))
    if not place.shell.any():
        return replace(place, lighting=light.exposed())
    # Indoors the HDRI stands for the light inside the walls, so the view and the sun outside them stay.
    light = replace(light, sun=None, lamps=light.sources).exposed()
    return replace(place, lighting=replace(place.lighting, sky=light.sky, lamps=light.lamps))
