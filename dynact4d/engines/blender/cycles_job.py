"""Runs inside Blender, whose Python has no `dynact4d`: path-traces the job that DYNACT4D_JOB names.

Frames that an earlier attempt finished are kept.
"""

import json
import os
import traceback
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

PARENT = os.getppid()
SENSOR_WIDTH_MM = 36.0
CLIP_M = (0.001, 5000.0)
FILTER_BIAS_PX = 1 / 2046
"""Cycles' filter table is half an entry off, so rays pass this far right of and above a pixel's centre."""

GPU_KINDS = ("OPTIX", "CUDA", "HIP", "METAL", "ONEAPI")
SHADING: dict[str, dict[str, Any]] = {
    "skin": {"Subsurface Weight": 0.25, "Subsurface Radius": (1, 0.5, 0.35), "Subsurface Scale": 0.002},
    "hair": {"Specular IOR Level": 0.25},
    "eye": {"Coat Weight": 1.0},
    "fabric": {"Sheen Weight": 0.08, "Sheen Roughness": 0.5, "Specular IOR Level": 0.2},
    "leather": {"Coat Weight": 0.15, "Coat Roughness": 0.3},
    "matte": {"Specular IOR Level": 0.3},
}
RELIEF_M = {"skin": 0.0003, "fabric": 0.0006, "hair": 0.002}
"""How deep a texture's light and dark are embossed."""


def main() -> None:
    folder = Path(os.environ["DYNACT4D_JOB"])
    status: dict[str, Any]
    try:
        status = {"result": render(folder, json.loads((folder / "job.json").read_bytes()))}
    except Exception:
        status = {"error": traceback.format_exc()}
    (folder / "status.partial").write_text(json.dumps(status), encoding="utf-8")
    (folder / "status.partial").replace(folder / "status.json")


def render(folder: Path, job: dict[str, Any]) -> dict[str, Any]:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, arrays = bpy.context.scene, dict(np.load(folder / "scene.npz"))
    device = configure(scene, job)

    def vertices(frame: int) -> Any:
        count = 3 * job["vertex_count"]
        return np.fromfile(folder / "surface.bin", np.float32, count, offset=4 * count * frame).reshape(-1, 3)

    subject = add_mesh("subject", vertices(0), arrays, job["subject"], slice(None))
    add_environment(scene, arrays, job)
    camera = link("camera", bpy.data.cameras.new("camera"))
    scene.camera = camera
    set_lens(scene, camera.data, job)
    poses = arrays["world_from_camera"]
    for frame in range(job["frames"]):
        if os.getppid() != PARENT:
            os._exit(1)  # dynact4d was killed, and its next run must have the folder to itself.
        if not (folder / f"{frame:06d}.exr").exists():
            if job["vectors"]:
                pair = frame, min(frame + 1, job["frames"] - 1)
                animate(subject, camera, [(vertices(i), poses[i % len(poses)]) for i in pair])
                scene.frame_set(1)
            else:
                subject.data.vertices.foreach_set("co", vertices(frame).ravel())
                subject.data.update()
                place(camera, poses[frame % len(poses)])
            bpy.ops.render.render()
            bpy.data.images["Render Result"].save_render(str(folder / "partial.exr"))
            (folder / "partial.exr").replace(folder / f"{frame:06d}.exr")
        with (folder / "progress").open("ab") as progress:
            progress.write(b".")
    return {"renderer": f"Blender {bpy.app.version_string}, Cycles on {device}, {job['samples']} samples"}


def configure(scene: Any, job: dict[str, Any]) -> str:
    """Set Cycles up, on every GPU of the best kind that there is. Gives the kind of device."""
    scene.render.engine = "CYCLES"
    scene.render.resolution_percentage = 100
    scene.render.use_persistent_data = True
    files = scene.render.image_settings
    if bpy.app.version >= (5, 0):
        files.media_type, files.use_exr_interleave = "MULTI_LAYER_IMAGE", True
    # Only colour is halved. Depth and vectors stay 32-bit.
    files.file_format, files.color_depth, files.exr_codec = "OPEN_EXR_MULTILAYER", "16", "ZIP"
    scene.view_layers[0].name = "layer"
    scene.cycles.samples = job["samples"]
    scene.cycles.use_denoising = job["samples"] > 1
    scene.cycles.max_bounces = 6
    scene.cycles.pixel_filter_type = "BOX"
    scene.cycles.caustics_reflective = scene.cycles.caustics_refractive = False
    scene.view_layers[0].use_pass_z = True
    scene.view_layers[0].use_pass_vector = job["vectors"]
    preferences = bpy.context.preferences.addons["cycles"].preferences
    built_in = {kind for kind, *_ in preferences.get_device_types(bpy.context)}
    for kind in GPU_KINDS:
        if kind in built_in and any(one.type == kind for one in preferences.get_devices_for_type(kind)):
            preferences.compute_device_type = kind
            for device in preferences.devices:
                device.use = device.type == kind
            scene.cycles.device, scene.cycles.denoising_use_gpu = "GPU", True
            return kind
    return "CPU"


def link(name: str, data: Any) -> Any:
    thing = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(thing)
    return thing


def add_mesh(
    name: str, vertices: Any, arrays: dict[str, Any], materials: list[dict[str, Any]], kept: Any
) -> Any:
    """An object of the `kept` faces among the arrays whose names start with `name`."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], arrays[f"{name}_faces"][kept].tolist(), shade_flat=False)
    tint = arrays.get(f"{name}_tint", np.ones_like(vertices))
    for attribute, values in (
        ("tint", tint),
        ("glow", tint * arrays.get(f"{name}_glow", np.zeros(1))[:, None]),
    ):
        layer = mesh.attributes.new(attribute, "FLOAT_VECTOR", "POINT")
        layer.data.foreach_set("vector", values.astype(np.float32).ravel())
    uv = arrays[f"{name}_uv"][kept] * (1, -1) + (0, 1)
    mesh.uv_layers.new().data.foreach_set("uv", uv.astype(np.float32).ravel())
    mesh.polygons.foreach_set("material_index", arrays[f"{name}_material"][kept].astype(np.int32))
    for index, material in enumerate(materials):
        mesh.materials.append(textured(material, arrays[f"{name}_texture_{index}"]))
    return link(name, mesh)


def node(tree: Any, kind: str, inputs: dict[Any, Any] | None = None, **properties: Any) -> Any:
    """Add a shader node. Each of its `inputs` is a value, or another node's output."""
    added = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in properties.items():
        setattr(added, name, value)
    for name, value in (inputs or {}).items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, added.inputs[name])
        else:
            added.inputs[name].default_value = value
    return added


def empty_tree(owner: Any) -> Any:
    if bpy.app.version < (5, 0):
        owner.use_nodes = True
    owner.node_tree.nodes.clear()
    return owner.node_tree


def image_of(pixels: Any) -> Any:
    """An image of (h, w, 3) pixels with the top row first: uint8 sRGB, or float linear radiance."""
    linear = pixels.dtype != np.uint8
    image = bpy.data.images.new("image", pixels.shape[1], pixels.shape[0], float_buffer=linear)
    rgba = np.ones((*pixels.shape[:2], 4), np.float32)
    rgba[..., :3] = pixels[::-1] / (1 if linear else 255)
    image.pixels.foreach_set(rgba.ravel())
    return image


def textured(description: dict[str, Any], texture: Any) -> Any:
    material = bpy.data.materials.new(description["kind"])
    tree = empty_tree(material)
    colour = node(tree, "TexImage", image=image_of(texture)).outputs["Color"]

    def times(attribute: str) -> Any:
        factor = node(tree, "Attribute", attribute_name=attribute).outputs["Vector"]
        return node(tree, "VectorMath", {0: colour, 1: factor}, operation="MULTIPLY").outputs[0]

    inputs = {
        "Base Color": times("tint"),
        "Roughness": description["roughness"],
        **SHADING[description["kind"]],
    }
    if description["glows"]:
        inputs |= {"Emission Color": times("glow"), "Emission Strength": 1.0}
        material.cycles.emission_sampling = (
            "NONE"  # What glows is there to be seen; the lamps give the light.
        )
    if relief := RELIEF_M.get(description["kind"]):
        inputs["Normal"] = node(tree, "Bump", {"Height": colour, "Distance": relief}).outputs[0]
    # Burley's model, unlike a random walk, needs no closed mesh, and skin under cloth is left out.
    surface = node(tree, "BsdfPrincipled", inputs, subsurface_method="BURLEY")
    node(tree, "OutputMaterial", {"Surface": surface.outputs[0]})
    return material


def add_environment(scene: Any, arrays: dict[str, Any], job: dict[str, Any]) -> None:
    """The scenery and its light. Walls and ceiling are a shell that stops the sun, but no other light."""
    scene.world = bpy.data.worlds.new("world")
    tree = empty_tree(scene.world)
    sky, backdrop = (
        node(tree, "TexEnvironment", image=image_of(arrays[name])) for name in ("sky", "backdrop")
    )
    seen = node(tree, "LightPath").outputs["Is Camera Ray"]
    mixed = node(tree, "MixShader", {0: seen, 1: sky.outputs[0], 2: backdrop.outputs[0]})
    node(tree, "OutputWorld", {"Surface": mixed.outputs[0]})
    blockers = None
    if "scenery_faces" in arrays:
        shell = arrays["scenery_shell"]
        add_mesh("scenery", arrays["scenery_vertices"], arrays, job["scenery"], ~shell)
        if shell.any():
            blockers = bpy.data.collections.new("inside")
            for thing in scene.objects:
                blockers.objects.link(thing)
            walls = add_mesh("scenery", arrays["scenery_vertices"], arrays, job["scenery"], shell)
            walls.visible_diffuse = walls.visible_glossy = False
            scene.world.cycles.sampling_method = "NONE"
    for lamp in job["lamps"]:
        light = bpy.data.lights.new("lamp", "SUN")
        light.energy = max(lamp["irradiance"])
        light.color = [value / (light.energy or 1) for value in lamp["irradiance"]]
        light.angle = 2 * lamp["radius"]
        thing = link("lamp", light)
        thing.rotation_euler = Vector(lamp["direction"]).to_track_quat("Z", "Y").to_euler()
        thing.light_linking.blocker_collection = None if lamp["is_sun"] else blockers


def set_lens(scene: Any, lens: Any, job: dict[str, Any]) -> None:
    (fx, fy, cx, cy), (width, height) = job["intrinsics"], job["resolution"]
    cx, cy = cx + FILTER_BIAS_PX, cy - FILTER_BIAS_PX
    scene.render.resolution_x, scene.render.resolution_y = width, height
    scene.render.pixel_aspect_x, scene.render.pixel_aspect_y = max(1, fy / fx), max(1, fx / fy)
    lens.sensor_fit, lens.sensor_width, lens.lens = (
        "HORIZONTAL",
        SENSOR_WIDTH_MM,
        fx * SENSOR_WIDTH_MM / width,
    )
    lens.shift_x, lens.shift_y = (width / 2 - cx) / width, (cy - height / 2) / width * fx / fy
    lens.clip_start, lens.clip_end = CLIP_M


def place(camera: Any, world_from_camera: Any) -> None:
    """Blender's camera looks along -Z with Y up."""
    camera.matrix_world = Matrix((world_from_camera * (1, -1, -1, 1)).tolist())


def animate(subject: Any, camera: Any, states: list[tuple[Any, Any]]) -> None:
    """Key two states of vertices and camera pose on Blender's frames 1 and 2, for the vector pass."""
    if not subject.data.shape_keys:
        subject.shape_key_add()
        later = subject.shape_key_add()
        for frame in (1, 2):
            later.value = frame - 1
            later.keyframe_insert("value", frame=frame)
    for frame, (key, (vertices, pose)) in enumerate(zip(subject.data.shape_keys.key_blocks, states), 1):
        key.data.foreach_set("co", vertices.ravel())
        place(camera, pose)
        camera.keyframe_insert("location", frame=frame)
        camera.keyframe_insert("rotation_euler", frame=frame)
    subject.data.update()


if __name__ == "__main__":
    main()
