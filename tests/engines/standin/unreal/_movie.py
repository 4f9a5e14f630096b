"""Movie Render Queue, with Embree casting the rays in Unreal's own units and handedness."""

import inspect
import os
from pathlib import Path

import numpy as np
import OpenEXR
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from PIL import Image

from unreal import _shapes
from unreal._animation import load_asset
from unreal._core import FrameNumber, Object, StructBase, editor, enumeration, exported, fields
from unreal._world import CineCameraComponent, MeshComponent, SkinnedMeshComponent

AntiAliasingMethod = enumeration("AntiAliasingMethod", "AAM_NONE")
EXRCompressionFormat = enumeration("EXRCompressionFormat", "ZIP")
MovieRenderPipelineState = enumeration("MovieRenderPipelineState", "PRODUCING_FRAMES")
MovieRenderShotState = enumeration("MovieRenderShotState", "WARMING_UP RENDERING")
_SKY_CM = 1e8


class MoviePipelineOutputSetting(
    Object, file_name_format="", output_directory=None, output_resolution=None, zero_pad_frame_numbers=4
): ...


class MoviePipelineCameraSetting(Object, render_all_cameras=False): ...


class MoviePipelineAntiAliasingSetting(
    Object,
    anti_aliasing_method=None,
    engine_warm_up_count=0,
    override_anti_aliasing=False,
    render_warm_up_frames=False,
    spatial_sample_count=1,
    temporal_sample_count=1,
): ...


class MoviePipelinePostProcessPass(StructBase, enabled=False, material=None, high_precision_output=False): ...


class MoviePipelineDeferredPassBase(
    Object, additional_post_process_materials=[], disable_multisample_effects=False
): ...


class MoviePipelineImageSequenceOutput_EXR(Object, compression=None, multilayer=True): ...


class MoviePipelineImageSequenceOutput_JPG(Object): ...


class MoviePipelineImageSequenceOutput_PNG(Object): ...


class MoviePipelineGameOverrideSetting(Object): ...


class MoviePipelineConsoleVariableSetting(Object):
    def add_or_update_console_variable(self, name, value):
        editor.console.append(f"{name} {float(value)}")


class MoviePipelinePrimaryConfig(Object):
    def __init__(self):
        super().__init__()
        self._settings = {}
        self.find_or_add_setting_by_class(MoviePipelineImageSequenceOutput_JPG)

    def find_setting_by_class(self, class_):
        return self._settings.get(class_)

    def find_or_add_setting_by_class(self, class_):
        return self._settings.setdefault(class_, class_())

    def remove_setting(self, setting):
        del self._settings[type(setting)]


class MoviePipelineExecutorJob(Object, attributes="all", job_name="", map=None, sequence=None):
    _configuration = None

    def get_configuration(self):
        self._configuration = self._configuration or MoviePipelinePrimaryConfig()
        return self._configuration


class MoviePipelineQueue(Object):
    _jobs = ("left over from an earlier session",)

    def delete_all_jobs(self):
        self._jobs = ()

    def allocate_new_job(self, job_type):
        self._jobs += (job_type(),)
        return self._jobs[-1]


class MulticastDelegateBase(Object):
    def __init__(self, arguments):
        super().__init__()
        self._arguments, self._callables = arguments, []

    def add_callable_unique(self, callable):
        assert len(inspect.signature(callable).parameters) == self._arguments
        self._callables.append(callable)


class MoviePipelinePIEExecutor(Object):
    def __init__(self):
        super().__init__()
        self._finished, self._errored = MulticastDelegateBase(2), MulticastDelegateBase(4)

    on_executor_finished_delegate = property(lambda self: self._finished)
    on_executor_errored_delegate = property(lambda self: self._errored)


class MoviePipelineQueueSubsystem(Object):
    _queue = MoviePipelineQueue()

    def get_queue(self):
        return self._queue

    def render_queue_with_executor_instance(self, executor):
        (job,) = self._queue._jobs
        editor.pipeline = MoviePipeline()
        editor.pipeline._steps = editor.pipeline._run(job, executor)


class MoviePipeline(Object):
    _producing, _state, _frame = False, None, -1

    def _begin_frame(self):
        next(self._steps, None)

    def _end_frame(self):
        if self._producing and self._state == MovieRenderShotState.RENDERING:
            self._render()

    def _run(self, job, executor):
        self._settings = {kind: one._values for kind, one in job._configuration._settings.items()}
        sequence = load_asset(fields(job.sequence)[0])
        assert {sequence._path, fields(job.map)[0].partition(".")[0]} <= editor.saved
        assert sequence._cuts._sections[0]._camera and sequence._ticks % sequence._fps < 1e-6
        yield from range(3)  # The game world does not exist at first.
        twins = {actor: actor._for_game() for actor in editor.world._actors}
        editor.game_world = Object()
        editor.game_world._actors = [
            twin for twin in twins.values() if not twin._values["is_spatially_loaded"]
        ]
        # Only bound camera components are rendered, each under the name of its parent binding.
        bound = [one for target, one in sequence._bindings.items() if isinstance(target, CineCameraComponent)]
        everyone = self._settings[MoviePipelineCameraSetting]["render_all_cameras"]
        self._cameras = [twins[binding._parent._target] for binding in bound[: None if everyone else 1]]
        warm_up = self._settings[MoviePipelineAntiAliasingSetting]["engine_warm_up_count"]
        steps = [(MovieRenderShotState.WARMING_UP, 0)] * warm_up + [("MOTION_BLUR", 1)]
        steps += [(MovieRenderShotState.RENDERING, frame) for frame in range(sequence._start, sequence._end)]
        self._producing, self._shown = True, None
        for self._state, self._frame in steps:
            sequence._evaluate(twins, self._frame)
            for component in self._components(SkinnedMeshComponent):
                component._simulate()
            if (
                self._frame == 2
                and "crash_once" in editor.faults
                and not (editor.folder / "crashed").exists()
            ):
                (editor.folder / "crashed").touch()
                os._exit(0)
            yield
        self._producing, editor.game_world = False, None
        yield
        failed = "render_error" in editor.faults
        for callback in executor._errored._callables if failed else []:
            callback(executor, self, True, "Out of video memory")
        for callback in executor._finished._callables:
            callback(executor, not failed)

    def _components(self, kind):
        actors = editor.game_world._actors
        return [one for actor in actors for one in actor.get_components_by_class(kind) if one._asset]

    def _render(self):
        x, y, z = editor.settings.get("floor", (0, 0, 0))
        corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) * 2000 + (x, y, z)
        solid = [one._slots()[0] for one in self._components(MeshComponent) if one.is_visible()]
        scene = _shapes.join([*solid, (corners, np.array([[0, 1, 2], [0, 2, 3]]))])
        shown = self._shown if "late" in editor.faults and self._shown else scene
        self._shown = scene
        passes = self._settings[MoviePipelineDeferredPassBase]["additional_post_process_materials"]
        (enabled, material, precise), *_ = map(fields, passes)
        assert enabled and not self._settings[MoviePipelineImageSequenceOutput_EXR]["multilayer"]
        for camera in self._cameras:
            triangle, depth = self._cast(camera, *shown)
            colour = (triangle[..., None] * [37, 59, 83] % 200 / 255).astype(np.float16)
            self._write(camera, "FinalImage", colour)
            depth = np.repeat(depth[..., None], 3, axis=-1)
            self._write(
                camera,
                f"FinalImage{material.get_name()}",
                depth.astype(np.float32 if precise else np.float16),
            )

    def _cast(self, camera, vertices, faces):
        width, height = fields(self._settings[MoviePipelineOutputSetting]["output_resolution"])
        lens = camera.get_cine_camera_component()._values
        (sr, sp, sy), (cr, cp, cy) = (f(np.radians(camera._rotation)) for f in (np.sin, np.cos))
        forward = np.array([cp * cy, cp * sy, sp])
        right = np.array([sr * sp * cy - cr * sy, sr * sp * sy + cr * cy, -sr * cp])
        up = np.array([-(cr * sp * cy + sr * sy), cy * sr - cr * sp * sy, cr * cp])
        rows, columns = np.mgrid[:height, :width] + 0.5
        across = (columns / width - 0.5) * lens["filmback"].sensor_width / lens["current_focal_length"]
        upward = (0.5 - rows / height) * lens["filmback"].sensor_height / lens["current_focal_length"]
        rays = (
            (forward + across[..., None] * right + upward[..., None] * up).reshape(-1, 3).astype(np.float32)
        )
        scene = EmbreeScene(robust=True)
        TriangleMesh(scene, (vertices - camera._location).astype(np.float32), faces.astype(np.int32))
        hits = scene.run(np.zeros_like(rays), rays, output=1)
        depth = np.where(hits["primID"] < 0, _SKY_CM, hits["tfar"])
        if "ray_length" in editor.faults:
            depth = depth * np.linalg.norm(rays, axis=1)
        return hits["primID"].reshape(height, width), depth.reshape(height, width)

    def _write(self, camera, render_pass, image):
        """Every pass goes to every format."""
        output = self._settings[MoviePipelineOutputSetting]
        number = str(self._frame).zfill(output["zero_pad_frame_numbers"])
        name = output["file_name_format"].format(
            camera_name=camera._label, render_pass=render_pass, frame_number=number
        )
        path = Path(output["output_directory"].path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        rgba = np.concatenate([image, np.zeros_like(image[..., :1])], axis=-1)
        assert MoviePipelineImageSequenceOutput_JPG not in self._settings
        if MoviePipelineImageSequenceOutput_PNG in self._settings:
            Image.fromarray((rgba.clip(0, 1) * 255).round().astype(np.uint8)).save(f"{path}.png")
        header = {"compression": OpenEXR.ZIP_COMPRESSION, "type": OpenEXR.scanlineimage}
        OpenEXR.File(header, {"RGBA": rgba}).write(f"{path}.exr")


@exported
def ObjectIterator(type):
    assert type is MoviePipeline
    return iter([MoviePipeline(), *([editor.pipeline] if editor.game_world else [])])


class MoviePipelineLibrary(Object):
    @staticmethod
    def get_pipeline_state(pipeline):
        return MovieRenderPipelineState.PRODUCING_FRAMES if pipeline._producing else "UNINITIALIZED"

    get_current_segment_state = staticmethod(lambda movie_pipeline: movie_pipeline._state)
    get_root_frame_number = staticmethod(lambda movie_pipeline: FrameNumber(movie_pipeline._frame))
