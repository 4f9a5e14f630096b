"""Actors, their components, and Geometry Script's view of them."""

import copy
import random

import numpy as np

from unreal import _shapes
from unreal._animation import SkeletalMesh
from unreal._core import (
    IntVector,
    Object,
    Rotator,
    StructBase,
    Transform,
    Vector,
    editor,
    enumeration,
    fields,
)

AttachmentRule = enumeration("AttachmentRule", "SNAP_TO_TARGET")
BlendMode = enumeration("BlendMode", "BLEND_OPAQUE BLEND_MASKED")
CameraFocusMethod = enumeration("CameraFocusMethod", "DISABLE")
ComponentMobility = enumeration("ComponentMobility", "MOVABLE")
GeometryScriptLODType = enumeration("GeometryScriptLODType", "RENDER_DATA")
GeometryScriptOutcomePins = enumeration("GeometryScriptOutcomePins", "SUCCESS")
VisibilityBasedAnimTickOption = enumeration(
    "VisibilityBasedAnimTickOption", "ALWAYS_TICK_POSE_AND_REFRESH_BONES"
)


class ActorComponent(Object):
    def get_owner(self):
        return self._owner

    def _changed(self):
        self._owner._construct()


class LODSyncComponent(ActorComponent, forced_lod=-1): ...


class SceneComponent(ActorComponent):
    _visible = True

    def is_visible(self):
        return self._visible

    def set_visibility(self, new_visibility):
        self._visible = new_visibility

    def set_mobility(self, new_mobility):
        assert new_mobility == ComponentMobility.MOVABLE

    def get_world_location(self):
        return Vector(*self._owner._location)

    def get_world_rotation(self):
        return Rotator(*self._owner._rotation)

    def get_socket_location(self, socket_name):
        return Vector(*self._joints()[socket_name])

    def _joints(self):
        return {name: point + self._owner._location for name, point in self._owner._pose.items()}


class MaterialInterface(Object):
    _mode = BlendMode.BLEND_OPAQUE

    def get_blend_mode(self):
        return self._mode


class MeshComponent(SceneComponent):
    _asset = None
    _sway = _earlier_sway = 0.0

    def get_materials(self):
        materials = [MaterialInterface() for _ in self._slots()]
        for film in materials[1:]:
            film._mode = "translucent"
        return materials

    def _slots(self, sway=None):
        return _shapes.shape(
            self._asset._shape, self._joints(), self._sway if sway is None else sway, self._sides()
        )

    def _sides(self):
        return 7

    def _readable_sway(self):
        return self._sway


class GeometryCacheComponent(MeshComponent, geometry_cache=None, looping=True, manual_tick=False):
    def set_geometry_cache(self, new_geom_cache):
        self._asset = self._values["geometry_cache"] = new_geom_cache

    def _joints(self):
        return (self._owner._parent or super())._joints()


class SkinnedMeshComponent(
    MeshComponent, enable_update_rate_optimizations=True, visibility_based_anim_tick_option=None
):
    _leader, _lod = None, 0

    def get_skinned_asset(self):
        return self._asset

    def set_forced_lod(self, new_forced_lod):
        self._lod = new_forced_lod

    def set_leader_pose_component(self, new_leader_bone_component, force_update=False):
        self._leader = new_leader_bone_component

    def _joints(self):
        return (self._leader or super())._joints()

    def _sides(self):
        syncs = self._owner.get_components_by_class(LODSyncComponent)
        return 7 if self._lod == 1 and all(sync._values["forced_lod"] == 0 for sync in syncs) else 5

    def _simulate(self):
        """Cloth never repeats, from one run to the next."""
        if self._asset and self._asset._has_cloth:
            self._earlier_sway, self._sway = (
                self._sway,
                (-6 if self._sway > 0 else 6) * random.uniform(0.8, 1),
            )

    def _readable_sway(self):
        """Unless the tick waits for cloth, its step ends only as the frame is rendered."""
        waits = any(value for name, value in self._values.items() if name.startswith("wait_for"))
        return self._sway if waits else self._earlier_sway


class SkeletalMeshComponent(SkinnedMeshComponent, wait_for_parallel_cloth_task=False):
    def get_skeletal_mesh_asset(self):
        return self._asset

    def set_skeletal_mesh_asset(self, new_mesh):
        self._asset = new_mesh

    def force_cloth_next_update_teleport_and_reset(self):
        editor.note("cloth reset")


class ChaosClothComponent(SkinnedMeshComponent, wait_for_parallel_task=False):
    def set_asset(self, asset):
        self._asset = asset

    set_cloth_asset = set_asset

    def force_next_update_teleport_and_reset(self):
        editor.note("cloth reset")


class _Groom(MeshComponent):
    _asset = SkeletalMesh("hair")


class CameraFilmbackSettings(StructBase, attributes="all", sensor_width=23.76, sensor_height=13.365): ...


class CameraFocusSettings(StructBase, focus_method=None): ...


class CameraLensSettings(StructBase, min_focal_length=35.0, max_focal_length=35.0): ...


class PostProcessSettings(StructBase, motion_blur_amount=0.5, override_motion_blur_amount=False): ...


class CineCameraComponent(
    SceneComponent,
    current_focal_length=35.0,
    filmback=CameraFilmbackSettings(),
    focus_settings=CameraFocusSettings(),
    lens_settings=CameraLensSettings(),
    post_process_settings=PostProcessSettings(),
):
    def _changed(self):
        focal = np.clip(self._values["current_focal_length"], *fields(self._values["lens_settings"]))
        self._values["current_focal_length"] = float(np.float32(focal))


class Actor(Object, tags=[], is_spatially_loaded=True):
    _classes = ()

    def __init__(self):
        super().__init__()
        self._label, self._parent, self._components = "Actor", None, []
        self._location, self._rotation, self._pose = np.zeros(3), np.zeros(3), _shapes.pose(0, 0, 0)
        for component_class in self._classes:
            self._add(component_class)
        self._construct()

    def _add(self, component_class, name="Component", asset=None):
        component = component_class()
        component._owner, component._path = self, f"/{name}"
        if asset:
            component._asset = asset
        self._components.append(component)

    def _construct(self):
        pass

    def _for_game(self):
        twin = copy.copy(self)
        twin._parent, twin._components = None, [copy.copy(component) for component in self._components]
        for component in twin._components:
            component._owner, component._leader, component._values = twin, None, dict(component._values)
        twin._construct()
        return twin

    def set_actor_label(self, new_actor_label):
        self._label = new_actor_label

    def set_actor_location(self, new_location, sweep, teleport):
        self._location = np.array(fields(new_location))
        self._construct()

    def set_actor_rotation(self, new_rotation, teleport_physics):
        self._rotation = np.array(fields(new_rotation), float)

    def attach_to_component(self, parent, socket_name, location_rule, rotation_rule, scale_rule, weld=True):
        self._parent = parent

    def get_components_by_class(self, component_class):
        return [component for component in self._components if isinstance(component, component_class)]

    def get_component_by_class(self, component_class):
        return next(iter(self.get_components_by_class(component_class)), None)


class _MetaHuman(Actor):
    def _construct(self):
        """A construction script replaces the components, and with them every setting."""
        self._components = []
        self._add(SkeletalMeshComponent, "Face", SkeletalMesh("face"))
        self._add(SkeletalMeshComponent, "Body", SkeletalMesh("body"))
        self._add(SkeletalMeshComponent, "Torso", SkeletalMesh("shirt"))
        self._add(SkeletalMeshComponent, "Legs")
        self._add(_Groom, "Hair")
        self._add(LODSyncComponent, "LODSync")


class SkeletalMeshActor(Actor):
    _classes = (SkeletalMeshComponent,)
    skeletal_mesh_component = property(lambda self: self._components[0])


class GeometryCacheActor(Actor):
    _classes = (GeometryCacheComponent,)

    def get_geometry_cache_component(self):
        return self._components[0]


class CineCameraActor(Actor):
    _classes = (CineCameraComponent,)

    def get_cine_camera_component(self):
        return self._components[0]


class DynamicMesh(Object): ...


class GeometryScriptMeshReadLOD(StructBase, lod_type="MAX_AVAILABLE", lod_index=0): ...


class GeometryScriptCopyMeshFromComponentOptions(
    StructBase, want_normals=True, want_tangents=True, requested_lod=GeometryScriptMeshReadLOD()
): ...


class GeometryScript_SceneUtils(Object):
    @staticmethod
    def copy_mesh_from_component(component, to_dynamic_mesh, options, transform_to_world):
        """Any kind of LOD but render data drops a skeletal mesh's cloth, and says nothing."""
        assert transform_to_world and component.is_visible() and editor.game_world
        rendered = fields(options._values["requested_lod"]) == [GeometryScriptLODType.RENDER_DATA, 0]
        dropped = isinstance(component, SkeletalMeshComponent) and not rendered
        slots = component._slots(0.0 if dropped else component._readable_sway())
        to_dynamic_mesh._vertices, to_dynamic_mesh._triangles = _shapes.join(slots)
        to_dynamic_mesh._slots = np.repeat(np.arange(len(slots)), [len(faces) for _, faces in slots])
        if "renumbered_cache" in editor.faults and isinstance(component, GeometryCacheComponent):
            to_dynamic_mesh._triangles = np.roll(to_dynamic_mesh._triangles, editor.pipeline._frame, axis=0)
        return to_dynamic_mesh, Transform(), GeometryScriptOutcomePins.SUCCESS


class GeometryScript_MeshQueries(Object):
    get_all_vertex_positions = staticmethod(lambda mesh, skip_gaps: (mesh, iter(mesh._vertices), False))
    get_all_triangle_indices = staticmethod(lambda mesh, skip_gaps: (mesh, iter(mesh._triangles), False))


class GeometryScript_Materials(Object):
    get_all_triangle_material_i_ds = staticmethod(lambda mesh: (mesh, iter(mesh._slots), True))


class GeometryScript_List(Object):
    convert_vector_list_to_array = staticmethod(lambda items: [Vector(*item) for item in items])
    convert_triangle_list_to_array = staticmethod(lambda items: [IntVector(*item) for item in items])
    convert_index_list_to_array = staticmethod(lambda items: [int(item) for item in items])
