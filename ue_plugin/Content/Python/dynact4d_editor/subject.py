"""The MetaHuman and its garments, in the editor's world and in the copy of it that is rendered."""

from typing import Any, NamedTuple

import unreal

from dynact4d_editor import content
from dynact4d_editor.job import JobError

LABEL = "Subject"
SKIN = ("Body", "Face")


class Drawn(NamedTuple):
    """A component whose vertices are recorded."""

    name: str
    covering: str
    component: Any


def spawn(blueprint: str, garments: list[dict[str, str]], origin: list[float]) -> Any:
    """Add the MetaHuman and an actor for each piece of its garment to the open level."""
    actor_class = unreal.EditorAssetLibrary.load_blueprint_class(blueprint)
    if actor_class is None:
        raise JobError(f"{blueprint}: the project has no such Blueprint")
    actor = content.spawn(actor_class, LABEL, origin)
    if not body_of(actor):
        raise JobError(f"{blueprint}: it has no skeletal mesh called Body. Is it an assembled MetaHuman?")
    for index, garment in enumerate(garments):
        _spawn_piece(content.load(garment["asset"]), _piece_label(index), origin)
    return actor


def body_of(actor: Any) -> Any:
    meshes = actor.get_components_by_class(unreal.SkeletalMeshComponent)
    return next((mesh for mesh in meshes if mesh.get_name() == "Body"), None)


def dress(world: Any, garments: list[dict[str, str]]) -> list[Drawn]:
    """Put the garments on, hold everything at LOD 0, and list what is drawn, the body first.

    The render's world needs this too, since a Blueprint's construction script can undo it there.
    """
    actor = content.find_actor(world, LABEL)
    body = body_of(actor)
    for sync in actor.get_components_by_class(unreal.LODSyncComponent):
        content.assign(sync, forced_lod=0)
    drawn = [Drawn("Body", "skin", body)]
    for mesh in actor.get_components_by_class(unreal.SkinnedMeshComponent):
        name = mesh.get_name()
        if garments and name not in SKIN:
            mesh.set_visibility(False)
        if name != "Body" and mesh.is_visible() and mesh.get_skinned_asset():
            cloth = "loose_cloth" if isinstance(mesh, unreal.ChaosClothComponent) else "tight_cloth"
            drawn.append(Drawn(name, "skin" if name in SKIN else "shoes" if name == "Feet" else cloth, mesh))
    for index, garment in enumerate(garments):
        piece = content.find_actor(world, _piece_label(index))
        snap = unreal.AttachmentRule.SNAP_TO_TARGET
        piece.attach_to_component(body, "", snap, snap, snap, False)
        mesh = piece.get_component_by_class(unreal.MeshComponent)
        if isinstance(mesh, unreal.SkinnedMeshComponent):
            mesh.set_leader_pose_component(body, True)
        drawn.append(Drawn(garment["asset"], garment["covering"], mesh))
    for item in drawn:
        if isinstance(item.component, unreal.SkinnedMeshComponent):
            _keep_current(item.component)
    return drawn


def reset_cloth(drawn: list[Drawn]) -> None:
    """Start cloth again from the present pose. Dragged there from the rest pose, it can snag."""
    for item in drawn:
        if isinstance(item.component, unreal.SkeletalMeshComponent):
            item.component.force_cloth_next_update_teleport_and_reset()
        elif isinstance(item.component, unreal.ChaosClothComponent):
            item.component.force_next_update_teleport_and_reset()


def _keep_current(mesh: Any) -> None:
    """Have a mesh's vertices be at LOD 0, and be this frame's by the end of the tick."""
    mesh.set_forced_lod(1)  # Counted from 1, unlike LODSync's.
    always = unreal.VisibilityBasedAnimTickOption.ALWAYS_TICK_POSE_AND_REFRESH_BONES
    content.assign(mesh, visibility_based_anim_tick_option=always, enable_update_rate_optimizations=False)
    if isinstance(mesh, unreal.SkeletalMeshComponent):
        content.assign(mesh, wait_for_parallel_cloth_task=True)
    elif isinstance(mesh, unreal.ChaosClothComponent):
        content.assign(mesh, wait_for_parallel_task=True)


def _piece_label(index: int) -> str:
    return f"Garment{index}"


def _spawn_piece(asset: Any, label: str, origin: list[float]) -> None:
    if isinstance(asset, unreal.SkeletalMesh):
        actor = content.spawn(unreal.SkeletalMeshActor, label, origin)
        actor.skeletal_mesh_component.set_skeletal_mesh_asset(asset)
    elif isinstance(asset, unreal.GeometryCache):
        cache = content.spawn(unreal.GeometryCacheActor, label, origin).get_geometry_cache_component()
        cache.set_mobility(unreal.ComponentMobility.MOVABLE)
        cache.set_geometry_cache(asset)
        content.assign(cache, manual_tick=True, looping=False)
    elif isinstance(asset, unreal.SkinnedAsset):
        cloth = _add_component(content.spawn(unreal.Actor, label, origin), unreal.ChaosClothComponent)
        if hasattr(cloth, "set_asset"):
            cloth.set_asset(asset)
        else:
            cloth.set_cloth_asset(asset)
    else:
        raise JobError(
            f"{asset.get_path_name()}: a garment must be a skeletal mesh, Chaos cloth or a geometry cache"
        )


def _add_component(actor: Any, component_class: Any) -> Any:
    subobjects = unreal.get_engine_subsystem(unreal.SubobjectDataSubsystem)
    owner = subobjects.k2_gather_subobject_data_for_instance(actor)[0]
    request = unreal.AddNewSubobjectParams(parent_handle=owner, new_class=component_class)
    _, reason = subobjects.add_new_subobject(request)
    component = actor.get_component_by_class(component_class)
    if component is None:
        raise JobError(f"the editor could not add a cloth component: {reason}")
    return component
