"""Recording the vertices, joints and cameras that a frame is rendered from.

In the folder, `triangles.bin` is int32 (F, 3) over all meshes, and `000012.bin` is float32 (V + 24, 3):
that frame's vertices and then its joints, in centimetres from the level's origin for the take.
"""

from array import array
from pathlib import Path
from typing import Any

import unreal

from dynact4d_editor import cameras
from dynact4d_editor.job import JobError
from dynact4d_editor.playback import BONES
from dynact4d_editor.subject import Drawn


class Recorder:
    """Samples the world that is being rendered. `drawn` begins with the body."""

    def __init__(
        self, folder: Path, drawn: list[Drawn], camera_actors: list[Any], origin: list[float]
    ) -> None:
        self._folder, self.drawn, self._cameras, self._origin = folder, drawn, camera_actors, origin
        self._mesh = unreal.DynamicMesh()
        # The default kind of LOD poses the source model by its bones alone, and so drops cloth.
        lod = unreal.GeometryScriptMeshReadLOD(lod_type=unreal.GeometryScriptLODType.RENDER_DATA, lod_index=0)
        self._options = unreal.GeometryScriptCopyMeshFromComponentOptions(
            want_normals=False, want_tangents=False, requested_lod=lod
        )
        self._meshes: list[dict[str, Any]] = []
        self._first_triangles: list[list[tuple[int, int, int]]] = []
        self._triangles = array("i")
        self._focal_px: list[float] = []
        self.camera_poses: dict[int, list[list[float]]] = {}
        folder.mkdir()

    def record(self, frame: int, width: int) -> None:
        """Record the world as `frame`. If a frame is given twice, the later one stands."""
        values = array("f")
        for index, item in enumerate(self.drawn):
            points = self._copy(item)
            if index == len(self._meshes):
                self._describe(item, len(values) // 3, len(points))
            self._require_same_mesh(index, len(points), frame)
            values.extend(self._relative(points))
        values.extend(self._relative([self.drawn[0].component.get_socket_location(bone) for bone in BONES]))
        (self._folder / f"{frame:06d}.bin").write_bytes(values.tobytes())
        self.camera_poses[frame] = [cameras.pose(actor) for actor in self._cameras]
        self._focal_px = [cameras.focal_px(actor, width) for actor in self._cameras]

    def release(self) -> None:
        """Let go of the game world, which the editor must be able to destroy when the render ends."""
        self.drawn, self._cameras = [], []

    def finish(self, frames: int) -> dict[str, Any]:
        """Write the triangles, and describe the meshes and cameras."""
        if missing := [frame for frame in range(frames) if frame not in self.camera_poses]:
            raise JobError(f"the render passed {len(missing)} frames unrecorded, from frame {missing[0]}")
        (self._folder / "triangles.bin").write_bytes(self._triangles.tobytes())
        paths = zip(*(self.camera_poses[frame] for frame in range(frames)))
        return {
            "meshes": self._meshes,
            "cameras": [{"focal_px": focal, "poses": path} for focal, path in zip(self._focal_px, paths)],
        }

    def _copy(self, item: Drawn) -> Any:
        """Copy a component into the working mesh, and give its vertices in the world."""
        *_, outcome = unreal.GeometryScript_SceneUtils.copy_mesh_from_component(
            item.component, self._mesh, self._options, True
        )
        _, positions, _ = unreal.GeometryScript_MeshQueries.get_all_vertex_positions(self._mesh, False)
        points = unreal.GeometryScript_List.convert_vector_list_to_array(positions)
        if outcome != unreal.GeometryScriptOutcomePins.SUCCESS or not points:
            raise JobError(f"{item.name}: Geometry Script could not read its vertices")
        return points

    def _read_triangles(self) -> list[tuple[int, int, int]]:
        _, triangles, _ = unreal.GeometryScript_MeshQueries.get_all_triangle_indices(self._mesh, False)
        return [(t.x, t.y, t.z) for t in unreal.GeometryScript_List.convert_triangle_list_to_array(triangles)]

    def _describe(self, item: Drawn, offset: int, vertices: int) -> None:
        """Note the working mesh's triangles, less gaps and those that write no depth, such as tear films."""
        triangles = self._read_triangles()
        _, listed, has_slots = unreal.GeometryScript_Materials.get_all_triangle_material_i_ds(self._mesh)
        slots = (
            unreal.GeometryScript_List.convert_index_list_to_array(listed)
            if has_slots
            else [0] * len(triangles)
        )
        solid = (unreal.BlendMode.BLEND_OPAQUE, unreal.BlendMode.BLEND_MASKED)
        materials = enumerate(item.component.get_materials())
        clear = {slot for slot, material in materials if material and material.get_blend_mode() not in solid}
        kept = [
            triangle for triangle, slot in zip(triangles, slots) if min(triangle) >= 0 and slot not in clear
        ]
        self._triangles.extend([offset + corner for triangle in kept for corner in triangle])
        self._first_triangles.append(triangles)
        self._meshes.append(
            {"name": item.name, "covering": item.covering, "vertices": vertices, "triangles": len(kept)}
        )

    def _require_same_mesh(self, index: int, vertices: int, frame: int) -> None:
        item = self.drawn[index]
        # A skinned mesh changes only with its LOD. A cache may number the same vertices anew in any frame.
        is_cache = isinstance(item.component, unreal.GeometryCacheComponent)
        if vertices != self._meshes[index]["vertices"] or (
            is_cache and self._read_triangles() != self._first_triangles[index]
        ):
            advice = (
                "Import it with Apply Constant Topology Optimizations"
                if is_cache
                else "Its LOD is not held at 0"
            )
            raise JobError(f"{item.name}: its triangles change at frame {frame}, so it has no flow. {advice}")

    def _relative(self, points: Any) -> list[float]:
        x, y, z = self._origin
        return [value for point in points for value in (point.x - x, point.y - y, point.z - z)]
