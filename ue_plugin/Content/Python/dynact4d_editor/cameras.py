"""Cine cameras: placing them, and reading back where they were for a frame."""

from typing import Any

import unreal

from dynact4d_editor import content

SENSOR_WIDTH_MM = 36.0


def spawn(camera: dict[str, Any], resolution: list[int]) -> Any:
    """Add a pinhole camera. `camera` has `label`, `focal_px` and `poses`, each as `pose` gives it."""
    x, y, z, roll, pitch, yaw = camera["poses"][0]
    actor = content.spawn(unreal.CineCameraActor, camera["label"], [x, y, z])
    actor.set_actor_rotation(unreal.Rotator(roll=roll, pitch=pitch, yaw=yaw), False)
    component = actor.get_cine_camera_component()
    width, height = resolution
    focal_mm = camera["focal_px"] * SENSOR_WIDTH_MM / width
    # The lens clamps the focal length, and a filmback of another shape than the image is letterboxed.
    _edit(component, "lens_settings", min_focal_length=focal_mm, max_focal_length=focal_mm)
    _edit(component, "filmback", sensor_width=SENSOR_WIDTH_MM, sensor_height=SENSOR_WIDTH_MM * height / width)
    _edit(component, "focus_settings", focus_method=unreal.CameraFocusMethod.DISABLE)
    _edit(component, "post_process_settings", override_motion_blur_amount=True, motion_blur_amount=0.0)
    component.set_editor_property("current_focal_length", focal_mm)
    return actor


def pose(actor: Any) -> list[float]:
    """The camera's x, y, z, roll, pitch and yaw."""
    component = actor.get_cine_camera_component()
    location, rotation = component.get_world_location(), component.get_world_rotation()
    return [location.x, location.y, location.z, rotation.roll, rotation.pitch, rotation.yaw]


def focal_px(actor: Any, width: int) -> float:
    component = actor.get_cine_camera_component()
    sensor_width = component.get_editor_property("filmback").sensor_width
    return component.get_editor_property("current_focal_length") * width / sensor_width


def _edit(component: Any, name: str, **fields: Any) -> None:
    """Change some fields of a struct. It is assigned back, so that the camera works out its view again."""
    struct = component.get_editor_property(name)
    content.assign(struct, **fields)
    component.set_editor_property(name, struct, unreal.PropertyAccessChangeNotifyMode.ALWAYS)
