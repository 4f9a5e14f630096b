"""Loading, making and changing assets and objects. All that the plugin makes goes under `SCRATCH`."""

from typing import Any

import unreal

from dynact4d_editor.job import JobError

SCRATCH = "/Game/DynAct4D/Scratch"
LEVEL = f"{SCRATCH}/Stage"
SEQUENCE = f"{SCRATCH}/Take"


def load(path: str) -> Any:
    asset = unreal.load_asset(path)
    if asset is None:
        raise JobError(f"{path}: the project has no such asset")
    return asset


def create(path: str, asset_class: Any, factory: Any) -> Any:
    folder, _, name = path.rpartition("/")
    asset = unreal.AssetToolsHelpers.get_asset_tools().create_asset(name, folder, asset_class, factory)
    if asset is None:
        raise JobError(f"{path}: the editor could not create it. Is the project's Content folder writable?")
    return asset


def assign(target: Any, **properties: Any) -> None:
    """Set editor properties, without the change notice on which a Blueprint replaces its components."""
    for name, value in properties.items():
        target.set_editor_property(name, value, unreal.PropertyAccessChangeNotifyMode.NEVER)


def open_copy_of_level(path: str) -> None:
    """Open a copy of the level, so that the user's own is never changed."""
    if not unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).new_level_from_template(LEVEL, path):
        raise JobError(f"{path}: the editor could not copy this level to {LEVEL}")


def spawn(actor_class: Any, label: str, location: Any) -> Any:
    """Add an actor to the open level. `find_actor` finds it, or its copy in a game world, by `label`."""
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    actor = actors.spawn_actor_from_class(actor_class, unreal.Vector(*location))
    if actor is None:
        raise JobError(f"the editor could not add {label} to the level")
    actor.set_actor_label(label)
    # World Partition would otherwise stream the actor in only some time after the render starts.
    assign(actor, tags=[f"DynAct4D.{label}"], is_spatially_loaded=False)
    return actor


def find_actor(world: Any, label: str) -> Any:
    actors = unreal.GameplayStatics.get_all_actors_with_tag(world, f"DynAct4D.{label}")
    if len(actors) != 1:
        raise JobError(f"expected one actor called {label} in the world, found {len(actors)}")
    return actors[0]


def save() -> None:
    level_saved = unreal.get_editor_subsystem(unreal.LevelEditorSubsystem).save_current_level()
    if not (level_saved and unreal.EditorAssetLibrary.save_directory(SCRATCH)):
        raise JobError(f"{SCRATCH}: the editor could not save it. Is the project's Content folder writable?")
