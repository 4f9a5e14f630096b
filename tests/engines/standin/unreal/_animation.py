"""Assets, FBX import and retargeting. An FBX file here is JSON: `skin`, or `seconds`, `swing`, `travel`."""

import json
from pathlib import Path

from unreal import _shapes
from unreal._core import Object, StructBase, Transform, Vector, editor, enumeration, exported

AnimPoseSpaces = enumeration("AnimPoseSpaces", "WORLD")
AutoMapChainType = enumeration("AutoMapChainType", "FUZZY")
FBXImportType = enumeration("FBXImportType", "FBXIT_ANIMATION FBXIT_SKELETAL_MESH")
RetargetSourceOrTarget = enumeration("RetargetSourceOrTarget", "SOURCE TARGET")


class SkinnedAsset(Object):
    _shape, _has_cloth = "skirt", True


class SkeletalMesh(SkinnedAsset, skeleton="Skeleton"):
    def __init__(self, shape="body", has_cloth=False):
        super().__init__()
        self._shape, self._has_cloth = shape, has_cloth


class GeometryCache(Object):
    _shape, _has_cloth = "skirt", True


class AnimSequence(Object, rate_scale=1.0):
    def __init__(self, seconds=1.0, swing=0.0, travel=0.0):
        super().__init__()
        self._seconds, self._swing, self._travel = seconds, swing, travel

    def _pose(self, seconds):
        assert 0 <= seconds <= self._seconds + 1e-9
        return _shapes.pose(seconds / self._seconds, self._swing, self._travel)


_KINDS = {
    "shirt": lambda: SkeletalMesh("shirt"),
    "skeletal_cloth": lambda: SkeletalMesh("skirt", has_cloth=True),
    "chaos_cloth": SkinnedAsset,
    "geometry_cache": GeometryCache,
}


def register(asset, path):
    if path in editor.assets or editor.file_of(path).exists():
        return None
    asset._path = path
    editor.assets[path] = asset
    return asset


@exported
def load_asset(name):
    path = name.partition(".")[0]
    kind = "material" if path.startswith("/MovieRenderPipeline/") else editor.settings["assets"].get(path)
    if path not in editor.assets and kind:
        editor.assets[path] = _KINDS.get(kind, Object)()
        editor.assets[path]._path = path
    return editor.assets.get(path)


class AssetData(StructBase, _asset=None):
    def get_asset(self):
        return self._values["_asset"]


class FbxAnimSequenceImportData(Object, snap_to_closest_frame_boundary=False): ...


class FbxFactory(Object): ...


class FbxImportUI(
    Object,
    anim_sequence_import_data=FbxAnimSequenceImportData(),
    automated_import_should_detect_type=True,
    create_physics_asset=True,
    import_animations=True,
    import_as_skeletal=False,
    import_materials=True,
    import_mesh=True,
    import_textures=True,
    mesh_type_to_import=None,
    skeleton=None,
): ...


class AssetImportTask(
    Object,
    async_=True,
    automated=False,
    destination_name="",
    destination_path="",
    factory=None,
    filename="",
    options=None,
): ...


class AssetTools(Object):
    def create_asset(self, asset_name, package_path, asset_class, factory):
        assert type(factory).__name__.startswith(asset_class.__name__[:9])
        return register(asset_class(), f"{package_path}/{asset_name}")

    def import_asset_tasks(self, import_tasks):
        for task in import_tasks:
            task, options = task._values, task._values["options"]._values
            assert task["automated"] and not task["async_"]
            file, path = json.loads(Path(task["filename"]).read_text()), task["destination_path"]
            # Interchange ignores the options, so it never hears of the skeleton.
            skeleton = "Interchange.FeatureFlags.Import.FBX False" in editor.console and options["skeleton"]
            if file.pop("skin", False) and options["import_mesh"]:
                register(SkeletalMesh(), f"{path}/{task['destination_name']}")
            elif file and skeleton and options["mesh_type_to_import"] == FBXImportType.FBXIT_ANIMATION:
                register(AnimSequence(seconds=3.3), f"{path}/Clip_Take_001")
                register(AnimSequence(**file), f"{path}/Clip_mixamo_com")


class AssetToolsHelpers(Object):
    get_asset_tools = staticmethod(AssetTools)


class AnimPoseEvaluationOptions(StructBase, optional_skeletal_mesh=None, should_retarget=False): ...


class AnimPoseExtensions(Object):
    @staticmethod
    def get_anim_pose_at_time(animation_sequence_base, time, evaluation_options):
        return animation_sequence_base._pose(time)

    @staticmethod
    def get_bone_pose(pose, bone_name, space):
        return Transform(Vector(*pose[bone_name]))


class AnimationLibrary(Object):
    @staticmethod
    def get_sequence_length(animation_sequence_base):
        return animation_sequence_base._seconds


class IKRigDefinitionFactory(Object): ...


class IKRigDefinition(Object):
    _mesh, _has_chains = None, False


class IKRetargetFactory(Object): ...


class IKRetargeter(Object):
    def __init__(self):
        super().__init__()
        self._rigs, self._ops, self._ops_have_rigs, self._mapped = {}, [], editor.version != "5.7", False


class IKRetargetRootMotionController(Object): ...


class _Controller(Object):
    @classmethod
    def _of(cls, asset):
        controller = cls()
        controller._asset = asset
        return controller


class IKRigController(_Controller):
    get_controller = classmethod(lambda cls, ik_rig_definition: cls._of(ik_rig_definition))

    def set_skeletal_mesh(self, skeletal_mesh):
        self._asset._mesh = skeletal_mesh

    def apply_auto_generated_retarget_definition(self):
        self._asset._has_chains = isinstance(self._asset._mesh, SkeletalMesh)
        return self._asset._has_chains


class IKRetargeterController(_Controller):
    get_controller = classmethod(lambda cls, retargeter_asset: cls._of(retargeter_asset))

    def set_ik_rig(self, source_or_target, ik_rig):
        self._asset._rigs[source_or_target] = ik_rig

    def set_preview_mesh(self, source_or_target, preview_mesh):
        assert preview_mesh is self._asset._rigs[source_or_target]._mesh

    def get_num_retarget_ops(self):
        return len(self._asset._ops)

    def add_default_ops(self):
        self._asset._ops = [[Object(), True], [IKRetargetRootMotionController(), True]]

    def assign_ik_rig_to_all_ops(self, source_or_target, ik_rig):
        self._asset._ops_have_rigs = True

    def get_op_controller(self, op_index):
        return self._asset._ops[op_index][0]

    def set_retarget_op_enabled(self, retarget_op_index, is_enabled):
        self._asset._ops[retarget_op_index][1] = is_enabled

    def auto_map_chains(self, auto_map_type, force_remap):
        asset = self._asset
        has_ops = editor.version == "5.5" or (asset._ops and asset._ops_have_rigs)
        asset._mapped = has_ops and [rig._has_chains for rig in asset._rigs.values()] == [True, True]

    def auto_align_all_bones(self, source_or_target):
        assert source_or_target == RetargetSourceOrTarget.TARGET


class IKRetargetBatchOperation(Object):
    @staticmethod
    def duplicate_and_retarget(
        assets_to_retarget,
        source_mesh,
        target_mesh,
        ik_retarget_asset,
        prefix="",
        include_referenced_assets=True,
    ):
        """With no chain mapped it silently bakes a frozen pose. The result lands in /Game, unsaved."""
        assert [enabled for _, enabled in ik_retarget_asset._ops] in ([], [True, False]), (
            "the pelvis is locked"
        )
        clip = assets_to_retarget[0].get_asset()
        baked = AnimSequence(clip._seconds, clip._swing if ik_retarget_asset._mapped else 0, clip._travel)
        return [AssetData(register(baked, f"/Game/{prefix}{clip.get_name()}"))]
