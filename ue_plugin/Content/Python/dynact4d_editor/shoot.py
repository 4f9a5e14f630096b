"""One take, from its assets to its images and recorded surface."""

from typing import Any

import unreal

from dynact4d_editor import cameras, content, mixamo, movie, retarget, sequence, subject
from dynact4d_editor.job import Job, JobError
from dynact4d_editor.playback import Playback
from dynact4d_editor.recorder import Recorder

CLOTH_RESET_TICK = 2
TIDY_FRAMES = 16


class Shoot:
    """Building it stages the take and starts the render, which goes on over the editor's ticks."""

    def __init__(self, job: Job) -> None:
        self._job, self._settings = job, job.settings
        self._images = job.folder / "images"
        self._labels = self._stage()
        self._recorder: Recorder | None = None
        self._warm_up_ticks = 0
        self._errors: list[str] = []
        self._success: bool | None = None
        self._executor = unreal.MoviePipelinePIEExecutor()
        self._executor.on_executor_finished_delegate.add_callable_unique(self._on_finished)
        self._executor.on_executor_errored_delegate.add_callable_unique(self._on_error)
        queue = unreal.get_editor_subsystem(unreal.MoviePipelineQueueSubsystem)
        queue.render_queue_with_executor_instance(self._executor)

    def tick(self) -> dict[str, Any] | None:
        """Call after each tick of the world, before its frame is rendered. Gives the result at the end."""
        if self._success is not None:
            return self._finish()
        pipeline = movie.running_pipeline()
        if pipeline is None:
            if self._recorder:
                self._recorder.release()
            return None
        state = unreal.MoviePipelineLibrary.get_current_segment_state(pipeline)
        if state == unreal.MovieRenderShotState.WARMING_UP:
            self._warm_up()
        elif state == unreal.MovieRenderShotState.RENDERING:
            self._record(unreal.MoviePipelineLibrary.get_root_frame_number(pipeline).value)
        return None

    def _stage(self) -> list[str]:
        """Build the level and its sequence, and queue them. Gives the cameras' labels."""
        settings = self._settings
        content.open_copy_of_level(settings["level"])
        actor = subject.spawn(settings["character"], settings["garments"], settings["origin"])
        body_mesh = subject.body_of(actor).get_skeletal_mesh_asset()
        character = mixamo.import_character(settings["mixamo_character"])
        baked = retarget.bake(mixamo.import_clip(settings["clip"], character), character, body_mesh)
        playback = Playback(baked, body_mesh, settings)
        playback.require_motion(settings["clip"])
        plan = self._job.ask({"joints": playback.joints()})
        actor.set_actor_location(unreal.Vector(*plan["subject_location"]), False, True)
        world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
        drawn = subject.dress(world, settings["garments"])
        placed = [(cameras.spawn(one, settings["resolution"]), one["poses"]) for one in plan["cameras"]]
        level_sequence = sequence.build(playback, drawn, placed)
        content.save()
        movie.enqueue(level_sequence, self._images, settings["resolution"], settings["warm_up_frames"])
        return [camera["label"] for camera in plan["cameras"]]

    def _warm_up(self) -> None:
        if self._recorder is None:
            world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_game_world()
            drawn = subject.dress(world, self._settings["garments"])
            actors = [content.find_actor(world, label) for label in self._labels]
            self._recorder = Recorder(self._job.folder / "surface", drawn, actors, self._settings["origin"])
        self._warm_up_ticks += 1
        if self._warm_up_ticks == CLOTH_RESET_TICK:
            subject.reset_cloth(self._recorder.drawn)

    def _record(self, frame: int) -> None:
        if self._recorder is None:
            raise JobError("Movie Render Queue began to render with no warm-up")
        if not 0 <= frame < self._settings["frames"]:
            return
        if frame not in self._recorder.camera_poses:
            self._job.advance()
        self._recorder.record(frame, self._settings["resolution"][0])
        if frame % TIDY_FRAMES == 0:
            movie.remove_copies(self._images)

    def _finish(self) -> dict[str, Any]:
        if not self._success or self._recorder is None:
            raise JobError(f"Movie Render Queue stopped: {' '.join(self._errors) or 'it gave no reason'}")
        movie.remove_copies(self._images)
        recording = self._recorder.finish(self._settings["frames"])
        return {"editor": unreal.SystemLibrary.get_engine_version(), **recording}

    def _on_finished(self, executor: Any, success: bool) -> None:
        self._success = success

    def _on_error(self, executor: Any, pipeline: Any, fatal: bool, text: Any) -> None:
        self._errors.append(str(text))
