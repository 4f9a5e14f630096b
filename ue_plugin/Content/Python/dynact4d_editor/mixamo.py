"""Importing a Mixamo character and its clips from FBX."""

from typing import Any

import unreal

from dynact4d_editor import content
from dynact4d_editor.job import JobError


def import_character(file: str) -> Any:
    """The skeletal mesh in an FBX file that was downloaded with its skin."""
    options = _options(unreal.FBXImportType.FBXIT_SKELETAL_MESH)
    content.assign(options, import_mesh=True, import_animations=False)
    meshes = _import(file, "Character", options, unreal.SkeletalMesh)
    if not meshes:
        raise JobError(f"{file}: no skinned mesh in it. Download a Mixamo character as FBX, with skin")
    return meshes[0]


def import_clip(file: str, character: Any) -> Any:
    """The animation in an FBX file, on the character's skeleton."""
    options = _options(unreal.FBXImportType.FBXIT_ANIMATION)
    skeleton = character.get_editor_property("skeleton")
    content.assign(options, import_mesh=False, import_animations=True, skeleton=skeleton)
    content.assign(
        options.get_editor_property("anim_sequence_import_data"), snap_to_closest_frame_boundary=True
    )
    clips = _import(file, "Clip", options, unreal.AnimSequence)
    if not clips:
        raise JobError(f"{file}: no animation in it fits mixamo_character. Download both for one character")
    # Mixamo calls its take "mixamo.com", and may add a still one called "Take 001".
    return max(clips, key=lambda clip: "mixamo" in clip.get_name().lower())


def _options(kind: Any) -> Any:
    options = unreal.FbxImportUI()
    content.assign(
        options,
        automated_import_should_detect_type=False,
        mesh_type_to_import=kind,
        import_as_skeletal=True,
        import_materials=False,
        import_textures=False,
        create_physics_asset=False,
    )
    return options


def _import(file: str, name: str, options: Any, asset_class: Any) -> list[Any]:
    # From 5.5 FBX goes through Interchange, which ignores these options.
    unreal.SystemLibrary.execute_console_command(None, "Interchange.FeatureFlags.Import.FBX False")
    folder = f"{content.SCRATCH}/Mixamo{name}"
    task = unreal.AssetImportTask()
    content.assign(
        task,
        filename=file,
        destination_path=folder,
        destination_name=name,
        factory=unreal.FbxFactory(),
        options=options,
        automated=True,
        async_=False,
    )
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks([task])
    assets = [unreal.load_asset(path) for path in unreal.EditorAssetLibrary.list_assets(folder)]
    return [asset for asset in assets if isinstance(asset, asset_class)]
