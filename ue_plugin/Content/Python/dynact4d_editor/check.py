"""Finding the plugins, API names and assets that this editor lacks."""

import json
from pathlib import Path
from typing import Any

import unreal

from dynact4d_editor import api

DESCRIPTOR = Path(__file__).parents[3] / "DynAct4D.uplugin"


def inspect(assets: list[str]) -> dict[str, Any]:
    """The editor's version, and what it lacks. `assets` are content paths."""
    enabled = set(unreal.PluginBlueprintLibrary.get_enabled_plugin_names())
    needed = [plugin["Name"] for plugin in json.loads(DESCRIPTOR.read_bytes())["Plugins"]]
    registry = unreal.AssetRegistryHelpers.get_asset_registry()
    return {
        "editor": unreal.SystemLibrary.get_engine_version(),
        "plugins": [name for name in needed if name not in enabled],
        "names": missing_names(),
        "assets": [path for path in assets if not registry.get_assets_by_package_name(path)],
    }


def missing_names() -> list[str]:
    missing = []
    for name, members in api.required():
        owner = getattr(unreal, name, None)
        if owner is None:
            missing.append(name)
        else:
            missing += [f"{name}.{member}" for member in members if not _has(owner, member)]
    return missing


def _has(owner: Any, member: str) -> bool:
    """An editor property that Blueprints cannot see is no attribute, and shows only in the docstring."""
    return hasattr(owner, member) or f"``{member}``" in (owner.__doc__ or "")
