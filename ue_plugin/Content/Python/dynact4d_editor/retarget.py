"""Baking a Mixamo clip onto a MetaHuman's skeleton with an IK Retargeter."""

from typing import Any

import unreal

from dynact4d_editor import content
from dynact4d_editor.job import JobError


def bake(clip: Any, source_mesh: Any, target_mesh: Any) -> Any:
    """A copy of `clip`, an animation of `source_mesh`, that animates `target_mesh`."""
    baked = unreal.IKRetargetBatchOperation.duplicate_and_retarget(
        [unreal.EditorAssetLibrary.find_asset_data(clip.get_path_name())],
        source_mesh,
        target_mesh,
        _retargeter(source_mesh, target_mesh),
        prefix="DynAct4D_",
        include_referenced_assets=False,
    )
    if not baked:
        raise JobError("the IK Retargeter baked nothing. The editor's log says why")
    animation = baked[0].get_asset()
    # It lands in /Game, and only what is in the scratch folder gets saved.
    if not unreal.EditorAssetLibrary.rename_asset(animation.get_path_name(), f"{content.SCRATCH}/Baked"):
        raise JobError(f"{animation.get_path_name()}: the editor could not move it to {content.SCRATCH}")
    return animation


def _retargeter(source_mesh: Any, target_mesh: Any) -> Any:
    retargeter = content.create(
        f"{content.SCRATCH}/Retargeter", unreal.IKRetargeter, unreal.IKRetargetFactory()
    )
    controller = unreal.IKRetargeterController.get_controller(retargeter)
    source, target = unreal.RetargetSourceOrTarget.SOURCE, unreal.RetargetSourceOrTarget.TARGET
    rigs = [(source, _rig(source_mesh, "MixamoRig")), (target, _rig(target_mesh, "MetaHumanRig"))]
    for (side, rig), mesh in zip(rigs, (source_mesh, target_mesh)):
        controller.set_ik_rig(side, rig)
        controller.set_preview_mesh(side, mesh)
    if hasattr(controller, "add_default_ops"):
        _set_up_ops(controller, rigs)
    controller.auto_map_chains(unreal.AutoMapChainType.FUZZY, True)
    controller.auto_align_all_bones(target)  # Mixamo rests in a T-pose, a MetaHuman in an A-pose.
    return retargeter


def _set_up_ops(controller: Any, rigs: list[tuple[Any, Any]]) -> None:
    """From 5.6 a retargeter is a stack of ops. With none it maps no chain and bakes a frozen pose."""
    if controller.get_num_retarget_ops() == 0:
        controller.add_default_ops()
    if hasattr(controller, "assign_ik_rig_to_all_ops"):
        for side, rig in rigs:
            controller.assign_ik_rig_to_all_ops(side, rig)
    for index in range(controller.get_num_retarget_ops()):
        # Mixamo's root is its hips. Copied to the MetaHuman's root, it would lock the pelvis.
        if isinstance(controller.get_op_controller(index), unreal.IKRetargetRootMotionController):
            controller.set_retarget_op_enabled(index, False)


def _rig(mesh: Any, name: str) -> Any:
    rig = content.create(f"{content.SCRATCH}/{name}", unreal.IKRigDefinition, unreal.IKRigDefinitionFactory())
    controller = unreal.IKRigController.get_controller(rig)
    controller.set_skeletal_mesh(mesh)
    if not controller.apply_auto_generated_retarget_definition():
        raise JobError(
            f"{mesh.get_path_name()}: the editor does not recognise this skeleton, so it cannot retarget it. "
            "Keep the bone names that Mixamo and MetaHuman give"
        )
    return rig
