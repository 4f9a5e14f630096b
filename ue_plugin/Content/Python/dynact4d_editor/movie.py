"""Movie Render Queue: its settings for exact depth, its progress, and the files it leaves."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import unreal

from dynact4d_editor import content

DEPTH_MATERIAL = "/MovieRenderPipeline/Materials/MovieRenderQueue_WorldDepth"
CONSOLE_VARIABLES = {"r.MotionBlurQuality": 0, "r.DepthOfFieldQuality": 0, "r.ScreenPercentage": 100}


def enqueue(sequence: Any, folder: Path, resolution: list[int], warm_up_frames: int) -> None:
    """Queue one job for all cameras and frames, since cloth does not repeat from one run to the next."""
    queue = unreal.get_editor_subsystem(unreal.MoviePipelineQueueSubsystem).get_queue()
    queue.delete_all_jobs()
    job = queue.allocate_new_job(unreal.MoviePipelineExecutorJob)
    world = unreal.get_editor_subsystem(unreal.UnrealEditorSubsystem).get_editor_world()
    job.job_name = "DynAct4D"
    job.sequence = unreal.SoftObjectPath(sequence.get_path_name())
    job.map = unreal.SoftObjectPath(world.get_path_name())
    configuration = job.get_configuration()
    if jpeg := configuration.find_setting_by_class(unreal.MoviePipelineImageSequenceOutput_JPG):
        configuration.remove_setting(jpeg)

    def setting(setting_class: Any, **properties: Any) -> Any:
        found = configuration.find_or_add_setting_by_class(setting_class)
        content.assign(found, **properties)
        return found

    setting(
        unreal.MoviePipelineOutputSetting,
        output_directory=unreal.DirectoryPath(folder.as_posix()),
        output_resolution=unreal.IntPoint(*resolution),
        file_name_format="{camera_name}/{render_pass}/{frame_number}",
        zero_pad_frame_numbers=6,
    )
    setting(unreal.MoviePipelineCameraSetting, render_all_cameras=True)
    # Any second sample jitters the pixel centres, and depth is averaged over the samples like colour.
    setting(
        unreal.MoviePipelineAntiAliasingSetting,
        spatial_sample_count=1,
        temporal_sample_count=1,
        override_anti_aliasing=True,
        anti_aliasing_method=unreal.AntiAliasingMethod.AAM_NONE,
        engine_warm_up_count=warm_up_frames,
        render_warm_up_frames=True,
    )
    depth = unreal.MoviePipelinePostProcessPass(
        enabled=True, material=content.load(DEPTH_MATERIAL), high_precision_output=True
    )
    setting(
        unreal.MoviePipelineDeferredPassBase,
        disable_multisample_effects=True,
        additional_post_process_materials=[depth],
    )
    setting(unreal.MoviePipelineImageSequenceOutput_PNG)
    setting(
        unreal.MoviePipelineImageSequenceOutput_EXR,
        multilayer=False,
        compression=unreal.EXRCompressionFormat.ZIP,
    )
    setting(unreal.MoviePipelineGameOverrideSetting)
    variables = setting(unreal.MoviePipelineConsoleVariableSetting)
    for name, value in CONSOLE_VARIABLES.items():
        variables.add_or_update_console_variable(name, value)


def running_pipeline() -> Any:
    """The pipeline that is producing frames, if any. The executor does not show its own to Python."""
    producing = unreal.MovieRenderPipelineState.PRODUCING_FRAMES
    pipelines = unreal.ObjectIterator(unreal.MoviePipeline)
    return next(
        (one for one in pipelines if unreal.MoviePipelineLibrary.get_pipeline_state(one) == producing), None
    )


def remove_copies(folder: Path) -> None:
    """Every pass is written in every format. Delete the colour EXRs and the depth PNGs."""
    for file in [*folder.glob("*/FinalImage/*.exr"), *folder.glob("*/*WorldDepth/*.png")]:
        with suppress(OSError):  # Windows refuses while the file is being written; the next call gets it.
            file.unlink()
