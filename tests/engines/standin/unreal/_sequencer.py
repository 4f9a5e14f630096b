"""Level Sequences, and what they do to a world at a frame."""

import numpy as np

from unreal._core import Object, StructBase, editor, enumeration, fields
from unreal._world import Actor

MovieSceneKeyInterpolation = enumeration("MovieSceneKeyInterpolation", "LINEAR")


class MovieSceneScriptingDoubleChannel(Object):
    def __init__(self):
        super().__init__()
        self._keys = {}

    def add_key(self, time, new_value, interpolation):
        self._keys[time.value] = new_value


class MovieSceneSection(Object):
    _range = range(0)

    def set_range(self, start_frame, end_frame):
        self._range = range(start_frame, end_frame)

    def get_channels_by_type(self, channel_type):
        self._channels = [channel_type() for _ in range(9)]
        return self._channels

    def _apply(self, actor, frame, fps):
        values = [channel._keys[frame] for channel in self._channels[:6]]
        actor._location, actor._rotation = np.array([values[:3], values[3:]], float)


class MovieSceneCameraCutSection(MovieSceneSection):
    _camera = None

    def set_camera_binding_id(self, camera_binding_id):
        self._camera = camera_binding_id


class MovieSceneSkeletalAnimationParams(
    StructBase, animation=None, force_custom_mode=False, reverse=False
): ...


class MovieSceneSkeletalAnimationSection(MovieSceneSection, params=MovieSceneSkeletalAnimationParams()):
    def _apply(self, actor, frame, fps):
        animation, _, reverse = fields(self._values["params"])
        assert animation is not None, "the animation section is empty"
        assert animation._path in editor.saved
        elapsed = (frame - self._range.start) / fps * animation._values["rate_scale"] % animation._seconds
        actor._pose = animation._pose(animation._seconds - elapsed if reverse else elapsed)


class MovieSceneGeometryCacheParams(StructBase, geometry_cache_asset=None, play_rate=1.0): ...


class MovieSceneGeometryCacheSection(MovieSceneSection, params=MovieSceneGeometryCacheParams()):
    def _apply(self, actor, frame, fps):
        cache = actor.get_geometry_cache_component()
        assert fields(self._values["params"])[0] is cache._asset and cache._values["manual_tick"]
        cache._sway = 5 * np.cos(frame)


class MovieSceneTrack(Object):
    _section = MovieSceneSection

    def __init__(self):
        super().__init__()
        self._sections = []

    def add_section(self):
        self._sections.append(self._section())
        return self._sections[-1]


class MovieScene3DTransformTrack(MovieSceneTrack): ...


class MovieSceneCameraCutTrack(MovieSceneTrack):
    _section = MovieSceneCameraCutSection


class MovieSceneSkeletalAnimationTrack(MovieSceneTrack):
    _section = MovieSceneSkeletalAnimationSection


class MovieSceneGeometryCacheTrack(MovieSceneTrack):
    _section = MovieSceneGeometryCacheSection


class MovieSceneBindingProxy(Object):
    def __init__(self, target):
        super().__init__()
        self._target, self._parent, self._tracks = target, None, []

    def add_track(self, track_type):
        self._tracks.append(track_type())
        return self._tracks[-1]

    def get_parent(self):
        return self._parent

    def set_parent(self, parent_binding):
        self._parent = parent_binding


class LevelSequenceFactoryNew(Object): ...


class LevelSequence(Object):
    def __init__(self):
        super().__init__()
        self._bindings, self._cuts = {}, None

    def add_possessable(self, object_to_possess):
        return self._bindings.setdefault(object_to_possess, MovieSceneBindingProxy(object_to_possess))

    def add_track(self, track_type):
        self._cuts = track_type()
        return self._cuts

    def get_binding_id(self, binding):
        return binding

    def set_tick_resolution(self, tick_resolution):
        self._ticks = tick_resolution.numerator / tick_resolution.denominator

    def set_display_rate(self, display_rate):
        self._fps = display_rate.numerator / display_rate.denominator

    def set_playback_start(self, start_frame):
        self._start = start_frame

    def set_playback_end(self, end_frame):
        self._end = end_frame

    def _evaluate(self, twins, frame):
        for target, binding in self._bindings.items():
            actor = twins[target if isinstance(target, Actor) else binding._parent._target]
            for section in (section for track in binding._tracks for section in track._sections):
                if frame in section._range:
                    section._apply(actor, frame, self._fps)
