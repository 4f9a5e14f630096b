"""The Level Sequence that plays a take."""

from fractions import Fraction
from typing import Any

import unreal

from dynact4d_editor import content
from dynact4d_editor.playback import Playback
from dynact4d_editor.subject import Drawn


def build(playback: Playback, drawn: list[Drawn], cameras: list[tuple[Any, list[list[float]]]]) -> Any:
    """`drawn` begins with the body. `cameras` pairs each actor with its one pose, or one for each frame."""
    sequence = content.create(content.SEQUENCE, unreal.LevelSequence, unreal.LevelSequenceFactoryNew())
    rate = Fraction(playback.fps).limit_denominator(1001)
    # With a whole number of ticks in a frame, every key and section falls exactly on one.
    sequence.set_tick_resolution(unreal.FrameRate(rate.numerator * 400, rate.denominator))
    sequence.set_display_rate(unreal.FrameRate(rate.numerator, rate.denominator))
    sequence.set_playback_start(0)
    sequence.set_playback_end(playback.frames)
    _animate_body(_bind(sequence, drawn[0].component), playback)
    for item in drawn:
        if isinstance(item.component, unreal.GeometryCacheComponent):
            _play_cache(_bind(sequence, item.component), item.component, playback.frames)
    # Movie Render Queue renders each bound camera component, and names it after its actor's binding.
    bindings = [_bind(sequence, actor.get_cine_camera_component()).get_parent() for actor, _ in cameras]
    for binding, (_, poses) in zip(bindings, cameras):
        if len(poses) > 1:
            _move_camera(binding, poses)
    cut = _section(sequence, unreal.MovieSceneCameraCutTrack, playback.frames)
    cut.set_camera_binding_id(sequence.get_binding_id(bindings[0]))
    return sequence


def _bind(sequence: Any, component: Any) -> Any:
    parent = sequence.add_possessable(component.get_owner())
    binding = sequence.add_possessable(component)
    binding.set_parent(parent)
    return binding


def _section(owner: Any, track_class: Any, frames: int) -> Any:
    section = owner.add_track(track_class).add_section()
    section.set_range(0, frames)
    return section


def _animate_body(binding: Any, playback: Playback) -> None:
    track = binding.add_track(unreal.MovieSceneSkeletalAnimationTrack)
    for start, end, reverse in playback.sections():
        section = track.add_section()
        params = section.get_editor_property("params")
        content.assign(params, animation=playback.animation, reverse=reverse, force_custom_mode=True)
        section.set_editor_property("params", params)
        section.set_range(start, end)


def _play_cache(binding: Any, component: Any, frames: int) -> None:
    section = _section(binding, unreal.MovieSceneGeometryCacheTrack, frames)
    params = section.get_editor_property("params")
    content.assign(
        params, geometry_cache_asset=component.get_editor_property("geometry_cache"), play_rate=1.0
    )
    section.set_editor_property("params", params)


def _move_camera(binding: Any, poses: list[list[float]]) -> None:
    section = _section(binding, unreal.MovieScene3DTransformTrack, len(poses))
    # The channels are x, y, z, roll, pitch, yaw, and then the scale.
    channels = section.get_channels_by_type(unreal.MovieSceneScriptingDoubleChannel)
    for frame, pose in enumerate(poses):
        for channel, value in zip(channels, pose):
            channel.add_key(
                unreal.FrameNumber(frame), value, interpolation=unreal.MovieSceneKeyInterpolation.LINEAR
            )
