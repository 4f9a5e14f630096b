"""Digests of all that a take is made from, by which a run knows what is still up to date."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from dynact4d.base.assets import Asset
from dynact4d.base.files import json_digest, sha256
from dynact4d.dataset.writer import COARSE_GRID_BITS, FINE_GRID_BITS, TakeSettings
from dynact4d.manifest.cameras import RigSpec
from dynact4d.manifest.schema import Manifest, Take

GENERATOR = 1
"""Raise this when a change makes a manifest give other data, so that no folder mixes old and new takes."""


def take_settings(manifest: Manifest, take: Take) -> TakeSettings:
    """How to store a take. Files count by their content, so moving a manifest changes nothing."""
    shared = json_digest([GENERATOR, manifest.engine, manifest.rgb, _content(take, skip="cameras")])
    cameras = [take.cameras] * len(take.camera_ids) if isinstance(take.cameras, RigSpec) else take.cameras
    recipes = {
        name: json_digest([shared, _content(camera)]) for name, camera in zip(take.camera_ids, cameras)
    }
    return TakeSettings(
        fps=take.fps,
        attributes=take.attributes,
        recipe=json_digest(list(recipes.items())),
        camera_recipes=recipes,
        rgb=manifest.rgb,
        store=manifest.store,
        grid_bits=FINE_GRID_BITS if take.surface else COARSE_GRID_BITS,
    )


def assets_of(value: Any) -> Iterator[Asset]:
    """Every file that a take, or a part of one, names."""
    if isinstance(value, Asset):
        yield value
    elif isinstance(value, BaseModel | dict):
        yield from assets_of(list(_fields(value).values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from assets_of(item)


def _content(value: Any, skip: str = "") -> Any:
    if isinstance(value, Asset):
        return value.digest()
    if isinstance(value, BaseModel | dict):
        content = {
            key: _content(item) for key, item in _fields(value).items() if key != skip and item is not None
        }
        # Files that a spec reads without naming them, such as the skeleton beside a clip.
        companions: list[Path] = getattr(value, "companions", list)()
        return content | ({"companions": [sha256(path) for path in companions]} if companions else {})
    if isinstance(value, list | tuple):
        return [_content(item) for item in value]
    return float(value) if type(value) is int else value


def _fields(value: BaseModel | dict[str, Any]) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    return {
        name: getattr(value, name) for name, field in type(value).model_fields.items() if not field.exclude
    }
